// The rows that were loaded by snapshots whose is_visible is false.
#pragma once

#include "model/id_set.h"
#include "pg/server.h"

namespace tarn {

// Of the table's current generation, unless another is given. Throws if the table itself is hidden.
[[nodiscard]] IdSet hidden_rows(Relation relation, Snapshot snapshot,
                                std::optional<int64_t> generation = std::nullopt);

}  // namespace tarn
