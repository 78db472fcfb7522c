#include "table/row_reader.h"

#include "table/contents.h"

namespace tarn {

void RowReader::read(const Piece& piece, int64_t position, Datum* values, bool* nulls) {
  if (&piece != piece_) {
    window_.reset();
    pack_ = piece.file() != nullptr ? nullptr : load_pack(piece);
    piece_ = &piece;
  }
  if (pack_) {
    pack_->deform(position, descriptor_, values, nulls);
    return;
  }
  const auto in_row_memory = row_memory_.reuse();
  if (!window_ || !window_->positions().contains(position)) {
    window_.emplace(*piece.file(), position, wanted_);
  }
  window_->read(position, descriptor_, values, nulls);
}

}  // namespace tarn
