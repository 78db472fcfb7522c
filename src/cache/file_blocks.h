// Some columns of a cached file, in the blocks that a condition leaves. The backend keeps the
// latest blocks decoded. Any of these calls can throw EngineError.
#pragma once

#include "cache/zones.h"

namespace tarn::cache {

class FileBlocks {
 public:
  using Columns = std::vector<std::shared_ptr<const Column>>;  // by their place in the fields

  // The file has all the fields, and none is a list or an interval. They and the reader must
  // outlive this.
  FileBlocks(engine::ColumnReader& reader, std::shared_ptr<const OpenBundle> bundle,
             const DataFile& file, std::span<const Field> fields)
      : reader_(reader), bundle_(std::move(bundle)), file_(file), fields_(fields) {}

  // Returns whether the file has not been wanted lately.
  [[nodiscard]] bool note_file() const;

  // Chooses the blocks. False if they have more than so many rows.
  [[nodiscard]] bool choose(const Condition& condition,
                            const std::function<int(int column)>& field_of, int64_t most_rows);

  [[nodiscard]] const std::vector<size_t>& chosen() const { return chosen_; }
  [[nodiscard]] int64_t rows() const { return rows_; }

  // Known only for the columns of the condition.
  [[nodiscard]] ColumnStats stats(size_t block, int column) const;

  // What they take once they are decoded. Nothing if that is not known.
  [[nodiscard]] std::optional<int64_t> bytes() const;

  // Returns how many columns of blocks are neither decoded nor have been wanted lately.
  [[nodiscard]] size_t note_demand() const;

  [[nodiscard]] std::vector<Columns> read() const;

 private:
  [[nodiscard]] std::vector<std::vector<Column>> decode(std::span<const size_t> blocks,
                                                        std::span<const Field> fields) const;

  engine::ColumnReader& reader_;
  std::shared_ptr<const OpenBundle> bundle_;
  const DataFile& file_;
  std::span<const Field> fields_;
  std::map<int, std::shared_ptr<const Zones>> zones_;  // by the condition's columns
  std::vector<size_t> chosen_;
  int64_t rows_ = 0;
};

}  // namespace tarn::cache
