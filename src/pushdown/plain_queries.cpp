#include "pushdown/plain_queries.h"

#include "pg/nodes.h"
#include "pg/plain_tables.h"

namespace tarn::pushdown {
namespace {

bool calls_added_function(const Node* expression) {
  return IsA(expression, FuncExpr) && pg::as<FuncExpr>(expression)->funcid >= FirstNormalObjectId;
}

[[gnu::hot]] bool may_compare_bucket(const Node* condition) {
  if (IsA(condition, OpExpr)) {
    for (const Node* operand : pg::items<Node>(pg::as<OpExpr>(condition)->args)) {
      if (calls_added_function(operand)) return true;
    }
  } else if (is_andclause(condition)) {
    if (stack_is_too_deep()) return true;
    for (const Node* part : pg::items<Node>(pg::as<BoolExpr>(condition)->args)) {
      if (may_compare_bucket(part)) return true;
    }
  }
  return false;
}

// Without its subqueries.
bool is_plain_level(const Query& query, auto is_plain_table) {
  for (const RangeTblEntry* entry : pg::items<RangeTblEntry>(query.rtable)) {
    if (entry->rtekind == RTE_RELATION && !is_plain_table(entry->relid)) return false;
    if (entry->rtekind == RTE_FUNCTION &&
        calls_added_function(pg::nth<RangeTblFunction>(entry->functions, 0)->funcexpr)) {
      return false;
    }
  }
  return query.jointree == nullptr || query.jointree->quals == nullptr ||
         !may_compare_bucket(query.jointree->quals);
}

}  // namespace

[[gnu::hot]] bool is_plain_at_a_glance(const Query& query) {
  return !pg::has_subqueries(query) &&
         is_plain_level(query, [](Oid table) { return pg::is_known_plain(table); });
}

bool is_plain_query(Query* query) {
  return !pg::any_node(query, [](Node* node, int /*depth*/) {
    return IsA(node, Query) && !is_plain_level(*pg::as<Query>(node), pg::is_plain_table);
  });
}

}  // namespace tarn::pushdown
