#include "table/row_reader.h"

extern "C" {
#include <utils/datum.h>
}

#include "table/contents.h"
#include "table/row_cache.h"

namespace tarn {

void RowReader::read(const Piece& piece, int64_t position, Datum* values, bool* nulls) {
  if (piece.file() == nullptr) {
    if (&piece != pack_piece_) pack_ = load_pack(piece);
    pack_piece_ = &piece;
    pack_->deform(position, descriptor_, values, nulls);
    return;
  }
  if (&piece != window_piece_ || !window_->positions().contains(position)) {
    // The ids of Hive partitions can alternate, and a window for each row would take for ever.
    if (!opened_.emplace(&piece, FileWindow::around(*piece.file(), position).first).second) {
      row_cache::read(std::get<0>(piece.rows), position, descriptor_, values, nulls);
      // Another reader can replace what the cache holds.
      const auto in_row_memory = row_memory_.reuse();
      for (const Attribute& column : wanted_) {
        const Codec::Shape& shape = column.codec.shape;
        if (nulls[column.index]) continue;
        values[column.index] =
            pg::call(datumCopy, values[column.index], shape.by_value, shape.length);
      }
      return;
    }
    window_piece_ = nullptr;
    window_.emplace(*piece.file(), position, wanted_);
    window_piece_ = &piece;
  }
  const auto in_row_memory = row_memory_.reuse();
  window_->read(position, descriptor_, values, nulls);
}

}  // namespace tarn
