#include "pushdown/plain_queries.h"

#include "pg/nodes.h"
#include "pg/plain_tables.h"

namespace tarn::pushdown {
namespace {

bool calls_added_function(const Node* expression) {
  return IsA(expression, FuncExpr) && pg::as<FuncExpr>(expression)->funcid >= FirstNormalObjectId;
}

[[gnu::hot]] bool may_compare_bucket(const Node* condition) {
  if (condition == nullptr) return false;
  if (IsA(condition, OpExpr)) {
    return std::ranges::any_of(pg::items<Node>(pg::as<OpExpr>(condition)->args),
                               calls_added_function);
  }
  return is_andclause(condition) &&
         (stack_is_too_deep() ||
          std::ranges::any_of(pg::items<Node>(pg::as<BoolExpr>(condition)->args),
                              may_compare_bucket));
}

// Without its subqueries.
[[gnu::hot]] bool is_plain_level(const Query& query) {
  for (const RangeTblEntry* entry : pg::items<RangeTblEntry>(query.rtable)) {
    if (entry->rtekind == RTE_RELATION && !pg::is_plain_table(entry->relid)) return false;
    if (entry->rtekind == RTE_FUNCTION &&
        calls_added_function(pg::nth<RangeTblFunction>(entry->functions, 0)->funcexpr)) {
      return false;
    }
  }
  return query.jointree == nullptr || !may_compare_bucket(query.jointree->quals);
}

}  // namespace

[[gnu::hot]] bool is_plain_query(Query* query) {
  if (!pg::has_subqueries(*query)) return is_plain_level(*query);
  return !pg::any_node(query, [](Node* node, int /*depth*/) {
    return IsA(node, Query) && !is_plain_level(*pg::as<Query>(node));
  });
}

}  // namespace tarn::pushdown
