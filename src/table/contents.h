// What a snapshot sees of a lake table: committed files and batches, and its own overlay.
#pragma once

#include "table/piece.h"

namespace tarn {

// Those with a visible row, in the order of their first row ids. See View for the snapshot.
[[nodiscard]] std::vector<Piece> list_pieces(Relation relation, Snapshot snapshot);

// What an index must hold: every row that some running transaction may still see.
struct IndexedRows {
  std::vector<Piece> pieces;
  IdSet deleted;  // among those
};

[[nodiscard]] IndexedRows list_indexed_rows(Relation relation);

// Whether every snapshot, running or future, sees what this transaction deleted.
[[nodiscard]] bool is_past_horizon(Relation relation, TransactionId deleter);

// Of a piece that is no file.
[[nodiscard]] std::shared_ptr<const RowPack> load_pack(const Piece& piece);

[[nodiscard]] int64_t estimate_rows(Relation relation);

}  // namespace tarn
