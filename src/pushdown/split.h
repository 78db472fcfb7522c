// Cuts a SELECT into the largest part that the engine can run and the rest.
//
// Both parts are ordinary queries: the outer reads the inner as its only table. So PostgreSQL can
// plan the inner one too, which checks its privileges and gives a plan to fall back on.
#pragma once

#include "translate/translate.h"

namespace tarn::pushdown {

struct Split {
  Query* inner;
  Query* outer;  // its first range table entry awaits the inner query
  std::vector<translate::Scan> scans;
  std::set<translate::Work> work;
};

// Nothing where the engine would do no more than scan. What it refused is added to `reasons`.
[[nodiscard]] std::optional<Split> split_query(const Query* query,
                                               const translate::Environment& environment,
                                               std::vector<std::string>& reasons);

// OFFSET 0, so that the planner neither flattens the query nor moves conditions into it.
void fence(Query* query);

}  // namespace tarn::pushdown
