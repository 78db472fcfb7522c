// A table's rows as they were at a snapshot.
#pragma once

#include "catalog/generations.h"
#include "table/contents.h"

namespace tarn::history {

// These two read the catalog under the active snapshot.
// The files and batches of a generation that were live at some time after a snapshot.
[[nodiscard]] std::vector<catalog::Stored> list_since(const catalog::TableEntry& table,
                                                      int64_t generation, int64_t snapshot);

// Of those, the rows that the snapshot saw.
[[nodiscard]] std::vector<Piece> pieces_at(std::span<const catalog::Stored> stored,
                                           int64_t generation, int64_t snapshot, IdSet hidden = {});

// The same rows under the same ids, such that today's columns can read them. Where a rewrite has
// come between, they are converted into files that last for the transaction.
[[nodiscard]] std::vector<Piece> in_todays_columns(Relation relation,
                                                   const catalog::GenerationEntry& generation,
                                                   std::vector<Piece> pieces);

struct Past {
  std::optional<int64_t> generation;
  std::vector<Piece> pieces;  // in today's columns
};

// Throws if the table did not exist then, or its history is gone.
[[nodiscard]] Past past_of(Relation relation, int64_t snapshot);

}  // namespace tarn::history
