// What the engine can still join when it refuses a part of FROM or WHERE.
#pragma once

#include "pg/server.h"

namespace tarn::pushdown {

// Whether PostgreSQL can apply `conjunct` to the joined rows as well as while it joins them, if the
// engine has all conditions but the `kept` ones.
[[nodiscard]] bool can_follow_joins(const Query& query, const Node* conjunct,
                                    const std::set<const Node*>& kept);

// A copy of the join tree in which `change` has been applied to each condition that could as well
// be in WHERE.
[[nodiscard]] FromExpr* change_filters(const FromExpr* tree,
                                       const std::function<Node*(Node*)>& change);

// Moves the joins that do not need `refused`, a conjunct or a table's reference, into subqueries,
// which can then be pushed by themselves. PostgreSQL pulls up again those that are not.
void isolate_joins(Query* query, const Node* refused);

}  // namespace tarn::pushdown
