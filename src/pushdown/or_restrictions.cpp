#include "pushdown/or_restrictions.h"

extern "C" {
#include <optimizer/clauses.h>
}

#include "pushdown/query_trees.h"

namespace tarn::pushdown {
namespace {

// It will see rows that it did not before, so it must be unable to fail on them.
bool can_run_early(Node* condition) {
  return !pg::any_node(condition, [](Node* node, int /*depth*/) { return IsA(node, SubLink); }) &&
         !pg::call(contain_volatile_functions, condition) &&
         !pg::call(contain_leaked_vars, condition);
}

// Null if some arm says nothing of the table.
Node* restriction_of(int table, const std::vector<std::vector<Node*>>& arms) {
  // The engine finds these itself.
  const auto is_in_every_arm = [&](Node* part) {
    return std::ranges::all_of(arms, [&](const std::vector<Node*>& arm) {
      return std::ranges::any_of(arm, [&](Node* other) { return pg::call(equal, part, other); });
    });
  };
  List* alternatives = NIL;
  for (std::vector<Node*> parts : arms) {
    std::erase_if(parts, [&](Node* part) {
      return tables_in(part) != std::set{table} || !can_run_early(part) || is_in_every_arm(part);
    });
    if (parts.empty()) return nullptr;
    pg::append(alternatives, pg::copy(pg::conjunction(parts)));
  }
  return pg::as<Node>(pg::call(make_orclause, alternatives));
}

std::vector<Node*> implied_by_or(Node* condition) {
  constexpr int kMostArms = 32;
  const List* operands = is_orclause(condition) ? pg::as<BoolExpr>(condition)->args : NIL;
  if (operands == NIL || list_length(operands) > kMostArms) return {};
  const std::set<int> tables = tables_in(condition);
  if (tables.size() < 2) return {};
  const std::vector arms(std::from_range,
                         pg::items<Node>(operands) | std::views::transform(pg::conjuncts));
  std::vector<Node*> implied;
  for (const int table : tables) {
    if (Node* restriction = restriction_of(table, arms)) implied.push_back(restriction);
  }
  return implied;
}

}  // namespace

Query* add_or_restrictions(Query* query) {
  add_implied_conditions(query, implied_by_or);
  return query;
}

}  // namespace tarn::pushdown
