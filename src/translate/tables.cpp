#include "translate/tables.h"

extern "C" {
#include <catalog/pg_inherits.h>
}

#include "pg/nodes.h"
#include "pg/relation.h"

namespace tarn::translate {
namespace {

bool holds_rows_for_us(Oid table) {
  return get_rel_relkind(table) != RELKIND_PARTITIONED_TABLE &&
         !isOtherTempNamespace(get_rel_namespace(table));
}

bool has_descendants(const RangeTblEntry& entry) {
  return entry.inh && pg::call(has_subclass, entry.relid);
}

}  // namespace

std::vector<Oid> leaves_of(const RangeTblEntry& entry) {
  const List* family = pg::call([&] { return list_make1_oid(entry.relid); });
  if (has_descendants(entry)) {
    family = pg::call(find_all_inheritors, entry.relid, AccessShareLock, nullptr);
  }
  return pg::oids(family) |
         std::views::filter([](Oid table) { return pg::call(holds_rows_for_us, table); }) |
         std::ranges::to<std::vector>();
}

bool has_lake_leaf(const RangeTblEntry& entry) {
  if (entry.rtekind != RTE_RELATION) return false;
  if (pg::is_lake_table(entry.relid)) return true;
  if (!has_descendants(entry) || pg::lake_access_method() == InvalidOid) return false;
  // No locks: a query on heap partitions must not wait for those that it prunes.
  const List* children = pg::call(find_inheritance_children, entry.relid, NoLock);
  return std::ranges::any_of(pg::oids(children), [&](Oid child) {
    RangeTblEntry below = entry;
    below.relid = child;
    return pg::call([&] { return SearchSysCacheExists1(RELOID, ObjectIdGetDatum(child)); }) &&
           has_lake_leaf(below);
  });
}

bool reads_lake_table(const void* node) {
  return pg::any_node(node, [](Node* each, int /*depth*/) {
    return IsA(each, RangeTblEntry) && has_lake_leaf(*pg::as<RangeTblEntry>(each));
  });
}

bool picks_rows(const void* node) {
  return pg::any_node(node, [](Node* each, int /*depth*/) {
    const auto* query = pg::as<Query>(each);
    return IsA(each, Query) && (query->limitCount != nullptr || query->limitOffset != nullptr ||
                                query->hasDistinctOn || query->hasWindowFuncs);
  });
}

bool has_sorted_subquery(const Query* query) {
  return pg::any_node(query, [&](Node* each, int /*depth*/) {
    return IsA(each, Query) && pg::as<Query>(each) != query &&
           pg::as<Query>(each)->sortClause != NIL;
  });
}

bool is_correlated(const Query* query) {
  return pg::any_node(query, [](Node* each, int depth) {
    return IsA(each, Var) && std::cmp_greater(pg::as<Var>(each)->varlevelsup, depth);
  });
}

bool is_self_contained(const void* node) {
  // In an expression, even the columns of depth 0 are from outside.
  const int own_levels = IsA(node, Query) ? 1 : 0;
  return !pg::any_node(node, [&](Node* each, int depth) {
    const auto is_outside = [&](Index levels_up) {
      return std::cmp_greater_equal(levels_up, depth + own_levels);
    };
    switch (nodeTag(each)) {
      case T_Var:
        return is_outside(pg::as<Var>(each)->varlevelsup);
      case T_Aggref:
        return is_outside(pg::as<Aggref>(each)->agglevelsup);
      case T_GroupingFunc:
        return is_outside(pg::as<GroupingFunc>(each)->agglevelsup);
      case T_RangeTblEntry:
        return pg::as<RangeTblEntry>(each)->rtekind == RTE_CTE &&
               is_outside(pg::as<RangeTblEntry>(each)->ctelevelsup);
      case T_MergeSupportFunc:
      case T_ReturningExpr:
        return true;
      default:
        return false;
    }
  });
}

}  // namespace tarn::translate
