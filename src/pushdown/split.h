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
  bool is_sorted;  // whether the engine follows the ORDER BY of the inner query
};

// Nothing where the engine would do no more than scan. What it refused is added to `reasons`. Where
// that stops it, some of the query's joins may have been moved into subqueries.
[[nodiscard]] std::optional<Split> split_query(Query* original,
                                               const translate::Environment& environment,
                                               std::vector<std::string>& reasons);

// OFFSET 0, so that the planner neither flattens the query nor moves conditions into it.
void fence(Query* query);

}  // namespace tarn::pushdown
