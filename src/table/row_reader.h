// Reads whole rows by their position in a piece, in any order.
#pragma once

#include "engine/stream.h"
#include "table/file_projection.h"
#include "table/piece.h"

namespace tarn {

// Room for one row of Datums.
class RowBuffer {
 public:
  explicit RowBuffer(int columns) : values_(columns), nulls_(std::make_unique<bool[]>(columns)) {}

  [[nodiscard]] Datum* values() { return values_.data(); }
  [[nodiscard]] bool* nulls() { return nulls_.get(); }

 private:
  std::vector<Datum> values_;
  std::unique_ptr<bool[]> nulls_;  // NOLINT(modernize-avoid-c-arrays): vector<bool> has no data()
};

class RowReader {
 public:
  explicit RowReader(TupleDesc descriptor) : descriptor_(descriptor) {}

  // The values are valid until the next call. `piece` must outlive the reader.
  void read(const Piece& piece, int64_t position, Datum* values, bool* nulls);

 private:
  // One row group of a file, decoded as far as it has been needed.
  class Window {
   public:
    Window(const DataFile& file, Run positions, FileProjection projection);

    [[nodiscard]] bool contains(int64_t position) const { return positions_.contains(position); }
    void read(int64_t position, Datum* values, bool* nulls);

   private:
    const DataFile& file_;
    Run positions_;
    FileProjection projection_;
    std::unique_ptr<engine::Stream> stream_;
    std::vector<engine::Chunk> chunks_;
    std::vector<int64_t> ends_;  // the position after each chunk
  };

  TupleDesc descriptor_;
  std::optional<Attributes> attributes_;
  const Piece* piece_ = nullptr;
  std::shared_ptr<const RowPack> pack_;
  std::optional<Window> window_;
  pg::Arena row_memory_;
};

}  // namespace tarn
