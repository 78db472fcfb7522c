// Keeps the order of a sorted LATERAL subquery for what relies on it.
//
// PostgreSQL joins such a subquery in a nested loop, so its rows arrive in their order. The engine
// turns it into a join that has none.
#pragma once

#include <set>

#include "pg/server.h"

namespace tarn::pushdown {

// At any depth.
[[nodiscard]] bool has_sorted_lateral(const Query* query);

// If `query` takes rows in the order of their arrival, as string_agg does without ORDER BY: those
// of it and the queries inside it that hold such a join.
[[nodiscard]] std::set<const Query*> joins_to_keep_in_order(const Query* query);

}  // namespace tarn::pushdown
