// What a snapshot sees of a lake table: committed files and batches, and its own overlay.
#pragma once

#include "table/piece.h"

namespace tarn {

// In the order of their first row ids. Any snapshot but an MVCC one sees all that has committed by
// now, and all of this transaction's rows.
[[nodiscard]] std::vector<Piece> list_pieces(Relation relation, Snapshot snapshot);

// Of a piece that is no file.
[[nodiscard]] std::shared_ptr<const RowPack> load_pack(const Piece& piece);

[[nodiscard]] int64_t estimate_rows(Relation relation);

}  // namespace tarn
