// Reads rows by their position in a piece, best in the order of the pieces.
#pragma once

#include "table/file_window.h"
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
  std::unique_ptr<bool[]> nulls_;  // vector<bool> has no data()
};

class RowReader {
 public:
  // Other columns than the wanted ones may read as NULL.
  RowReader(TupleDesc descriptor, Attributes wanted)
      : descriptor_(descriptor), wanted_(std::move(wanted)) {}

  // The values are valid until the next call. `piece` must outlive the reader.
  void read(const Piece& piece, int64_t position, Datum* values, bool* nulls);

 private:
  TupleDesc descriptor_;
  Attributes wanted_;
  const Piece* pack_piece_ = nullptr;
  std::shared_ptr<const RowPack> pack_;
  const Piece* window_piece_ = nullptr;
  std::optional<FileWindow> window_;
  std::set<std::pair<const Piece*, int64_t>> opened_;  // the first position of each window so far
  pg::Arena row_memory_;
};

}  // namespace tarn
