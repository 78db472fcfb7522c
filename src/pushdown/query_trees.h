// Pieces for building queries out of others.
#pragma once

#include "pg/nodes.h"

extern "C" {
#include <optimizer/tlist.h>
}

namespace tarn::pushdown {

template <typename T>
[[nodiscard]] T* shallow_copy(const T* node) {
  return &(*static_cast<T*>(pg::call(palloc, sizeof(T))) = *node);
}

[[nodiscard]] inline RangeTblEntry* new_entry(RTEKind kind) {
  return pg::call([&] {
    RangeTblEntry* entry = makeNode(RangeTblEntry);
    entry->rtekind = kind;
    entry->eref = makeAlias("lake", NIL);
    entry->inFromCl = true;
    return entry;
  });
}

[[nodiscard]] inline RangeTblRef* reference_to(int index) {
  RangeTblRef* reference = pg::call([] { return makeNode(RangeTblRef); });
  reference->rtindex = index;
  return reference;
}

// Null for a system column or a whole row.
[[nodiscard]] inline const char* name_of(const Query& query, const Var& column) {
  if (column.varattno <= 0) return nullptr;
  return strVal(
      list_nth(rt_fetch(column.varno, query.rtable)->eref->colnames, column.varattno - 1));
}

// Makes `query` return an expression, and gives it as a column of `entry`, which is at `index`.
[[nodiscard]] inline Var* add_output(Query* query, RangeTblEntry* entry, int index,
                                     Expr* expression, const char* name, Index sort_group) {
  return pg::call([&] {
    TargetEntry* output = sort_group == 0 ? tlist_member(expression, query->targetList) : nullptr;
    if (output == nullptr) {
      char* label = pstrdup(name != nullptr ? name : "value");
      const auto number = static_cast<AttrNumber>(list_length(query->targetList) + 1);
      output = makeTargetEntry(expression, number, label, false);
      output->ressortgroupref = sort_group;
      query->targetList = lappend(query->targetList, output);
      entry->eref->colnames = lappend(entry->eref->colnames, makeString(label));
    }
    return makeVarFromTargetEntry(index, output);
  });
}

// Whether a query reads one of the WITH queries of its own level.
[[nodiscard]] inline bool reads_with_query(const Query* query) {
  return pg::any_node(query, [](Node* node, int depth) {
    const auto* entry = pg::as<RangeTblEntry>(node);
    return IsA(node, RangeTblEntry) && entry->rtekind == RTE_CTE &&
           std::cmp_equal(entry->ctelevelsup, depth);
  });
}

// The range table entries whose columns an expression reads.
[[nodiscard]] inline std::set<int> tables_in(const Node* expression) {
  std::set<int> tables;
  static_cast<void>(pg::any_node(expression, [&](Node* node, int depth) {
    if (IsA(node, Var) && std::cmp_equal(pg::as<Var>(node)->varlevelsup, depth))
      tables.insert(pg::as<Var>(node)->varno);
    return false;
  }));
  return tables;
}

// Adds to each WHERE in the query the conditions that `implied_by` finds for each of its parts.
inline void add_implied_conditions(Query* query, std::vector<Node*> (*implied_by)(Node*)) {
  std::ignore = pg::any_node(query, [&](Node* node, int /*depth*/) {
    FromExpr* from = IsA(node, Query) ? pg::as<Query>(node)->jointree : nullptr;
    if (from == nullptr) return false;
    const std::vector<Node*> given = pg::conjuncts(from->quals);
    std::vector<Node*> conditions = given;
    for (Node* condition : given) conditions.append_range(implied_by(condition));
    if (conditions.size() > given.size()) from->quals = pg::conjunction(conditions);
    return false;
  });
}

}  // namespace tarn::pushdown
