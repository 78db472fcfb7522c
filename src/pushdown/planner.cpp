// Splits queries before planning, and offers the two custom scans during it.
#include "pushdown/planner.h"

#include "node/remote_table.h"
#include "pg/nodes.h"
#include "pg/relation.h"

extern "C" {
#include <jit/jit.h>
#include <optimizer/cost.h>
#include <optimizer/paths.h>
#include <optimizer/plancat.h>
#include <optimizer/planner.h>
}

#include "catalog/labels.h"
#include "history/scan_point.h"
#include "pg/plain_tables.h"
#include "pg/scopes.h"
#include "pg/settings.h"
#include "pg/shortcuts.h"
#include "pushdown/bucket_bounds.h"
#include "pushdown/constants.h"
#include "pushdown/costs.h"
#include "pushdown/lake_query.h"
#include "pushdown/lake_scan.h"
#include "pushdown/lateral_order.h"
#include "pushdown/plain_queries.h"
#include "pushdown/planning.h"
#include "pushdown/table_at.h"
#include "table/generation.h"
#include "table/locks.h"
#include "translate/tables.h"

namespace tarn::pushdown {
namespace {

planner_hook_type next_planner = nullptr;
set_rel_pathlist_hook_type next_pathlist = nullptr;
get_relation_info_hook_type next_relation_info = nullptr;

bool can_split(const Query* query) {
  return query->commandType == CMD_SELECT && query->rowMarks == NIL && !query->hasModifyingCTE &&
         translate::reads_lake_table(query) && translate::is_self_contained(query);
}

// From the outside in, so that each part that is pushed is as large as it can be.
void split_all(Query* statement, ParamListInfo parameters, Planning& planning) {
  const translate::Environment environment{
      [](const RangeTblEntry* /*table*/, int /*column*/) { return ColumnStats{}; },
      [&](Expr* expression, bool /*is_conditional*/) {
        return guess_constant(expression, parameters);
      },
      translate::can_be_supplied};
  std::vector<std::pair<RangeTblEntry*, Query*>> awaited;
  const bool may_need_order = has_sorted_lateral(statement);
  std::set<const Query*> in_order;
  static_cast<void>(pg::any_node(statement, [&](Node* node, int /*depth*/) {
    auto* query = pg::as<Query>(node);
    if (!IsA(node, Query)) return false;
    if (may_need_order) in_order.merge(joins_to_keep_in_order(query));
    if (!can_split(query)) return false;
    if (in_order.contains(query)) {
      planning.explain_tables_of(query, {"a use of the order of a LATERAL subquery"});
      return false;
    }
    std::vector<std::string> reasons;
    std::optional<Split> split = split_query(query, environment, reasons);
    planning.explain_tables_of(query, reasons);
    if (!split) return false;
    *query = *split->outer;
    if (query != statement) fence(query);
    awaited.emplace_back(linitial_node(RangeTblEntry, query->rtable),
                         planning.add(std::move(*split), reasons));
    return false;
  }));
  // Only now, so that the walk did not enter them.
  for (const auto& [entry, inner] : awaited) entry->subquery = inner;
}

// A sample can be a read of the past.
bool is_plain_scan(const RangeTblEntry& entry) {
  return entry.rtekind == RTE_RELATION && entry.tablesample == nullptr &&
         pg::is_known_plain(entry.relid);
}

// A parallel worker sees neither the leader's overlay nor its engine.
void keep_out_of_workers(RelOptInfo* relation) {
  relation->consider_parallel = false;
  relation->partial_pathlist = NIL;
  for (Path* path : pg::items<Path>(relation->pathlist)) path->parallel_safe = false;
}

// Only a TID scan can compute WHERE CURRENT OF.
bool is_positioned_by_a_cursor(const RelOptInfo& relation) {
  return std::ranges::any_of(
      pg::items<RestrictInfo>(relation.baserestrictinfo),
      [](const RestrictInfo* info) { return IsA(info->clause, CurrentOfExpr); });
}

void add_paths(PlannerInfo* root, RelOptInfo* relation, Index index, RangeTblEntry* entry) {
  if (next_pathlist != nullptr) next_pathlist(root, relation, index, entry);
  if (is_plain_scan(*entry) || IS_DUMMY_REL(relation)) return;
  pg::entry([&] {
    if (entry->rtekind == RTE_SUBQUERY) {
      PushedQuery* pushed = Planning::find(entry->subquery);
      if (pushed == nullptr) return;
      keep_out_of_workers(relation);
      offer_lake_query(root, relation, *pushed);
    } else if (entry->rtekind == RTE_RELATION && !entry->inh && pg::is_lake_table(entry->relid)) {
      keep_out_of_workers(relation);
      if (is_positioned_by_a_cursor(*relation)) return;
      charge_for_lookups(root, relation);
      if (settings::pushdown() != settings::Pushdown::Off ||
          history::point_argument(*entry) != nullptr) {
        offer_lake_scan(root, relation);
      }
    }
  });
}

// Has add_paths() called while it lives, so that plain queries are spared that.
class PathsOffered {
 public:
  PathsOffered() : is_outermost_(!std::exchange(is_hooked, true)) {
    if (is_outermost_) next_pathlist = std::exchange(set_rel_pathlist_hook, add_paths);
  }
  ~PathsOffered() {
    // It stays if a library that was loaded meanwhile goes on to it.
    if (!is_outermost_ || set_rel_pathlist_hook != add_paths) return;
    set_rel_pathlist_hook = next_pathlist;
    is_hooked = false;
  }
  PathsOffered(const PathsOffered&) = delete;
  PathsOffered& operator=(const PathsOffered&) = delete;

 private:
  static inline bool is_hooked = false;
  bool is_outermost_;
};

[[gnu::noinline]] PlannedStmt* plan_for_lake(Query* statement, const char* text, int options,
                                             ParamListInfo parameters) {
  const auto proceed = [&] { return next_planner(statement, text, options, parameters); };
  if (pg::entry([&] { return is_plain_query(statement); })) return proceed();
  return pg::entry([&] {
    const PathsOffered offered;
    add_bounds_of_buckets(statement);
    const bool has_table_at = expand_table_at(statement);
    if (!has_table_at && !translate::reads_lake_table(statement)) return pg::call(proceed);
    // Today's constraints and partition bounds say nothing of the past. File statistics still
    // prune.
    const bool reads_the_past = has_table_at || settings::as_of();
    const pg::Assignment pruning(enable_partition_pruning,
                                 enable_partition_pruning && !reads_the_past);
    const pg::Assignment exclusion(
        constraint_exclusion, reads_the_past ? CONSTRAINT_EXCLUSION_OFF : constraint_exclusion);
    Planning planning;
    if (settings::pushdown() == settings::Pushdown::On) split_all(statement, parameters, planning);
    PlannedStmt* planned = pg::call(proceed);
    planned->dependsOnRole |= has_table_at;
    // It would compile the plans that are only there to fall back on.
    if (planning.has_pushed) planned->jitFlags = PGJIT_NONE;
    return planned;
  });
}

[[gnu::hot]] PlannedStmt* plan(Query* statement, const char* text, int options,
                               ParamListInfo parameters) {
  return (is_plain_at_a_glance(*statement) ? next_planner : plan_for_lake)(statement, text, options,
                                                                           parameters);
}

void leave_out_empty_indexes(Oid table, RelOptInfo* relation) {
  if (relation->indexlist == NIL || !Planning::has_empty_indexes(table)) return;
  List* filled = NIL;
  for (IndexOptInfo* index : pg::items<IndexOptInfo>(relation->indexlist)) {
    if (catalog::is_always_filled(pg::OpenRelation(index->indexoid, NoLock).get()))
      pg::append(filled, index);
  }
  relation->indexlist = filled;
}

[[gnu::noinline]] void describe_lake_relation(const RangeTblEntry& entry, Oid table,
                                              RelOptInfo* relation) {
  pg::entry([&] {
    const bool is_lake = pg::is_lake_table(table);
    if (is_lake) {
      relation->rel_parallel_workers = 0;
      leave_out_empty_indexes(table, relation);
    }
    if (is_lake && entry.rellockmode != AccessShareLock && node::is_remote(table))
      node::refuse("UPDATE, DELETE, MERGE and row locks");
    const bool follows_as_of = settings::as_of() && translate::has_lake_leaf(entry) &&
                               pg::call(get_rel_persistence, table) != RELPERSISTENCE_TEMP;
    if (follows_as_of && is_lake && entry.rellockmode != AccessShareLock) {
      require_the_present(pg::OpenRelation(table, NoLock).get());
    }
    if (!follows_as_of && history::point_argument(entry) == nullptr) return;
    // Today's indexes and constraints say nothing of the past.
    relation->indexlist = NIL;
    relation->notnullattnums = nullptr;
    if (!is_lake) return;
    const double rows = history::estimate_past_rows(pg::OpenRelation(table, NoLock).get());
    relation->tuples = std::max(relation->tuples, rows);
    relation->pages = std::max<BlockNumber>(relation->pages, rows / kRowsPerBlock);
  });
}

[[gnu::hot]] void describe_relation(PlannerInfo* root, Oid table, bool is_parent,
                                    RelOptInfo* relation) {
  if (next_relation_info != nullptr) [[unlikely]]
    next_relation_info(root, table, is_parent, relation);
  const RangeTblEntry& entry = *planner_rt_fetch(relation->relid, root);
  if (!is_plain_scan(entry)) describe_lake_relation(entry, table, relation);
}

}  // namespace

void install_planner_hooks() {
  next_planner = pg::chain(planner_hook, plan, standard_planner);
  next_relation_info = std::exchange(get_relation_info_hook, describe_relation);
  RegisterCustomScanMethods(&kLakeQueryMethods);
  RegisterCustomScanMethods(&kLakeScanMethods);
}

}  // namespace tarn::pushdown
