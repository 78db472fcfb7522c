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

}  // namespace

Query* add_or_restrictions(Query* query) {
  constexpr int kMostArms = 32;
  std::ignore = pg::any_node(query, [](Node* node, int /*depth*/) {
    FromExpr* from = IsA(node, Query) ? pg::as<Query>(node)->jointree : nullptr;
    if (from == nullptr) return false;
    const std::vector<Node*> given = pg::conjuncts(from->quals);
    std::vector<Node*> conditions = given;
    for (Node* condition : given) {
      const List* operands = is_orclause(condition) ? pg::as<BoolExpr>(condition)->args : NIL;
      if (operands == NIL || list_length(operands) > kMostArms) continue;
      const std::set<int> tables = tables_in(condition);
      if (tables.size() < 2) continue;
      const std::vector arms(std::from_range,
                             pg::items<Node>(operands) | std::views::transform(pg::conjuncts));
      for (const int table : tables) {
        if (Node* implied = restriction_of(table, arms)) conditions.push_back(implied);
      }
    }
    if (conditions.size() > given.size()) from->quals = pg::conjunction(conditions);
    return false;
  });
  return query;
}

}  // namespace tarn::pushdown
