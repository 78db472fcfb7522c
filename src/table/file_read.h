// Some files of a table as one FROM item of the engine: with their deleted rows left out, and with
// the defaults of the columns that they lack.
#pragma once

#include "cache/lookup.h"
#include "engine/row_mask.h"
#include "table/piece.h"

namespace tarn {

class FileRead {
 public:
  // `fields` are of the table that `descriptor` describes, under any names. The files must all
  // read alike, and be in the bundle if there is one. The item also has file_index and
  // file_row_number.
  FileRead(std::span<const Piece* const> pieces, TupleDesc descriptor,
           std::span<const Field> fields, std::shared_ptr<const cache::OpenBundle> bundle);

  [[nodiscard]] static bool read_alike(const DataFile& a, const DataFile& b,
                                       std::span<const Field> fields);

  // Valid as long as this object.
  [[nodiscard]] const std::string& sql() const { return sql_; }

  [[nodiscard]] const Piece& piece(size_t file_index) const { return *pieces_.at(file_index); }

  // Throws if a file is missing or damaged.
  void check_files() const;

 private:
  std::vector<const Piece*> pieces_;  // by file_index; null for a bundle's other files
  std::vector<const DataFile*> files_;
  std::shared_ptr<const cache::OpenBundle> bundle_;
  std::optional<engine::RowMask> mask_;
  std::string sql_;
};

}  // namespace tarn
