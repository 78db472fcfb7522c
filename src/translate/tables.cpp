#include "translate/tables.h"

extern "C" {
#include <catalog/pg_inherits.h>
#include <utils/inval.h>
}

#include "pg/nodes.h"
#include "pg/once.h"
#include "pg/relation.h"

namespace tarn::translate {
namespace {

// No locks: a query on heap partitions must not wait for those that it prunes. One that is being
// detached counts, so that the answer holds for every snapshot.
bool has_lake_child(Oid table) {
  const List* children =
      pg::call(find_inheritance_children_extended, table, false, NoLock, nullptr, nullptr);
  return std::ranges::any_of(pg::oids(children), [&](Oid child) {
    return pg::call([&] { return SearchSysCacheExists1(RELOID, ObjectIdGetDatum(child)); }) &&
           (pg::is_lake_table(child) || (pg::call(has_subclass, child) && has_lake_child(child)));
  });
}

// A statement asks many times, and a table can have thousands of partitions.
bool recall_lake_child(Oid table) {
  static std::map<Oid, bool> known;
  static uint64_t changes = 0;
  if (const auto found = known.find(table); found != known.end()) return found->second;
  pg::call_once([] {
    CacheRegisterRelcacheCallback(
        [](Datum, Oid) {
          known.clear();
          ++changes;
        },
        Datum{0});
  });
  const uint64_t before = changes;
  const bool has_one = has_lake_child(table);
  if (changes == before) known[table] = has_one;
  return has_one;
}

// What PostgreSQL would run to produce a FROM item that is no table.
const void* definition_of(const RangeTblEntry& entry) {
  switch (entry.rtekind) {
    case RTE_SUBQUERY:
      return entry.subquery;
    case RTE_FUNCTION:
      return entry.functions;
    case RTE_VALUES:
      return entry.values_lists;
    default:
      return nullptr;
  }
}

}  // namespace

bool has_lake_leaf(const RangeTblEntry& entry) {
  if (entry.rtekind != RTE_RELATION) return false;
  if (pg::is_lake_table(entry.relid)) return true;
  return entry.inh && pg::call(has_subclass, entry.relid) &&
         pg::lake_access_method() != InvalidOid && recall_lake_child(entry.relid);
}

bool reads_lake_table(const void* node) {
  return pg::any_node(node, [](Node* each, int /*depth*/) {
    return IsA(each, RangeTblEntry) && has_lake_leaf(*pg::as<RangeTblEntry>(each));
  });
}

// It runs again if the engine gives up, so it must have no side effects.
bool can_be_supplied(const RangeTblEntry& entry) {
  if (entry.rtekind == RTE_RELATION) return !has_lake_leaf(entry);
  const void* definition = definition_of(entry);
  return definition != nullptr && is_self_contained(definition) && !reads_lake_table(definition) &&
         !pg::call(contain_volatile_functions, pg::as<Node>(definition)) &&
         !pg::any_node(definition, [](Node* node, int /*depth*/) {
           return IsA(node, Query) && pg::as<Query>(node)->rowMarks != NIL;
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
