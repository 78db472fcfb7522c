#include "pushdown/lake_query.h"

extern "C" {
#include <optimizer/cost.h>
#include <optimizer/pathnode.h>
#include <optimizer/paths.h>
#include <optimizer/planmain.h>
#include <optimizer/planner.h>
#include <optimizer/restrictinfo.h>
#include <optimizer/tlist.h>
}

#include "catalog/labels.h"
#include "history/scan_point.h"
#include "pg/nodes.h"
#include "pg/relation.h"
#include "pg/settings.h"
#include "pushdown/costs.h"
#include "pushdown/input_query.h"
#include "pushdown/or_restrictions.h"

namespace tarn::pushdown {
namespace {

// The engine's cost for the work that PostgreSQL's plan does besides reading the inputs.
constexpr double kShareOfPostgresCost = 0.1;

// Below this, estimates are mostly guesses about tables that were never analysed.
constexpr Cost kNegligibleCost = 200;

// While there is only a path, kQueryFallback and each of kTableInputs is a planner and its path.
List* planned(PlannerInfo* subroot, Path* path) {
  return pg::call([&] { return list_make2(subroot, path); });
}

// As a subplan it gets a range table, locks, invalidation and an executor like any other.
Node* add_subplan(PlannerGlobal* global, const List* planned) {
  auto* subroot = pg::nth<PlannerInfo>(planned, 0);
  auto* path = pg::nth<Path>(planned, 1);
  global->subplans = lappend(global->subplans, create_plan(subroot, path));
  global->subpaths = lappend(global->subpaths, path);
  global->subroots = lappend(global->subroots, subroot);
  return pg::as<Node>(makeInteger(list_length(global->subplans)));
}

Plan* make_query_plan(PlannerInfo* root, RelOptInfo* relation, CustomPath* path, List* targets,
                      List* conditions, List* /*children*/) {
  List* fields = path->custom_private;
  const auto replace = [&](ListCell* cell) {
    lfirst(cell) = add_subplan(root->glob, static_cast<List*>(lfirst(cell)));
  };
  for (const List* table : pg::items<List>(pg::nth<List>(fields, kQueryTables))) {
    for (const auto field : {kTableInputs, kTablePoint}) {
      const List* plans = pg::nth<List>(table, field);
      for (int i = 0; i < list_length(plans); ++i) replace(list_nth_cell(plans, i));
    }
  }
  replace(list_nth_cell(fields, kQueryFallback));

  CustomScan* plan = makeNode(CustomScan);
  for (TargetEntry* entry :
       pg::items<TargetEntry>(pg::nth<Query>(fields, kQueryTree)->targetList)) {
    Var* column = makeVarFromTargetEntry(static_cast<int>(relation->relid), entry);
    plan->custom_scan_tlist = lappend(plan->custom_scan_tlist,
                                      makeTargetEntry(&column->xpr, entry->resno, nullptr, false));
  }
  plan->scan.plan.targetlist = targets;
  plan->scan.plan.qual = extract_actual_clauses(conditions, false);
  plan->flags = path->flags;
  // A cursor that does not say SCROLL scrolls if its plan happens to be able to.
  if (ExecSupportsBackwardScan(static_cast<Plan*>(llast(root->glob->subplans)))) {
    plan->flags |= CUSTOMPATH_SUPPORT_BACKWARD_SCAN;
  }
  plan->custom_private = fields;
  plan->methods = &kLakeQueryMethods;
  Planning::current()->has_pushed = true;
  return &plan->scan.plan;
}

const CustomPathMethods kQueryPathMethods{.CustomName = "LakeQuery",
                                          .PlanCustomPath = make_query_plan};

struct Costs {
  Cost inputs = 0;
  Cost indexed_tables = 0;  // of scanning the lake tables in which PostgreSQL could look rows up
};

bool has_filled_index(Relation table) {
  const List* indexes = pg::call(RelationGetIndexList, table);
  const auto is_always_filled = [](Oid index) {
    return catalog::is_always_filled(pg::OpenRelation(index, AccessShareLock).get());
  };
  return indexes != NIL && (std::ranges::any_of(pg::oids(indexes), is_always_filled) ||
                            !Planning::has_empty_indexes(table->rd_id));
}

List* plan_table(PlannerInfo* root, const translate::Scan& scan, int place, Costs& costs) {
  List* columns = NIL;
  List* leaves = NIL;
  List* inputs = NIL;
  List* point = NIL;
  const auto add_plan = [&](List*& plans, Query* query) {
    PlannerInfo* subroot = pg::call(subquery_planner, root->glob, query, root, false, 0.0, nullptr);
    Path* path = pg::call(fetch_upper_rel, subroot, UPPERREL_FINAL, nullptr)->cheapest_total_path;
    costs.inputs += path->total_cost + (path->rows * cpu_operator_cost);
    pg::append(plans, planned(subroot, path));
  };
  if (const Expr* argument = history::point_argument(*scan.entry()))
    add_plan(point, query_for_value(argument));
  for (const int column : scan.columns) columns = pg::call(lappend_int, columns, column);
  if (scan.is_supplied) {
    add_plan(inputs, query_for_table(scan));
  } else {
    for (const Oid leaf : leaves_to_read(root, scan)) {
      root->glob->relationOids = pg::call(lappend_oid, root->glob->relationOids, leaf);
      if (pg::is_lake_table(leaf)) {
        leaves = pg::call(lappend_oid, leaves, leaf);
        const pg::OpenRelation table(leaf, NoLock);
        const bool can_look_up =
            has_filled_index(table.get()) && point == NIL && !settings::as_of();
        if (can_look_up) costs.indexed_tables += engine_scan_cost(table.get());
      } else {
        add_plan(inputs, query_for_leaf(scan, leaf));
      }
    }
  }
  return pg::call([&] {
    return lappend(
        list_make5(makeInteger(place), makeBoolean(scan.is_supplied), columns, leaves, inputs),
        point);
  });
}

List* names_of(const std::set<translate::Work>& work) {
  constexpr std::array kNames{"filter",   "join",          "subquery", "aggregate", "window",
                              "distinct", "set operation", "sort",     "limit"};
  List* names = NIL;
  for (const translate::Work each : work) {
    pg::append(names, pg::call(makeString, pg::copy_string(kNames[std::to_underlying(each)])));
  }
  return names;
}

}  // namespace

std::vector<const RangeTblEntry*> entries_of(const Query* query) {
  std::vector<const RangeTblEntry*> entries;
  static_cast<void>(pg::any_node(query, [&](Node* node, int /*depth*/) {
    if (IsA(node, RangeTblEntry)) entries.push_back(pg::as<RangeTblEntry>(node));
    return false;
  }));
  return entries;
}

bool may_read_all_of(const Query* query) {
  const auto is_granted = [](RTEPermissionInfo* needed) {
    return needed->requiredPerms == 0 || pg::call(ExecCheckOneRelPerms, needed);
  };
  return !pg::any_node(query, [&](Node* node, int /*depth*/) {
    return IsA(node, Query) &&
           !std::ranges::all_of(pg::items<RTEPermissionInfo>(pg::as<Query>(node)->rteperminfos),
                                is_granted);
  });
}

void offer_lake_query(PlannerInfo* root, RelOptInfo* relation, const PushedQuery& pushed) {
  const Split& split = pushed.split;
  if (!may_read_all_of(split.inner)) return;  // planning the inputs reads their statistics
  const Path* own = std::ranges::min(pg::items<Path>(relation->pathlist), {}, &Path::total_cost);
  Path* fallback = pg::as<SubqueryScanPath>(own)->subpath;

  const std::vector<const RangeTblEntry*> entries = entries_of(split.inner);
  List* tables = NIL;
  Costs costs;
  std::set<ptrdiff_t> places;
  for (const translate::Scan& scan : split.scans) {
    const auto place = std::ranges::find(entries, scan.entry()) - entries.begin();
    // Each entry has one source, with the columns of one scan.
    if (!places.insert(place).second) return;
    pg::append(tables, plan_table(root, scan, static_cast<int>(place), costs));
  }
  const Cost input_cost = costs.inputs;
  if (input_cost > std::max(own->total_cost, kNegligibleCost) ||
      costs.indexed_tables > own->total_cost) {
    Planning::current()->explain_tables_of(split.inner, {"PostgreSQL's own plan costs less"});
    return;
  }

  List* fields = NIL;
  pg::append(fields, add_or_restrictions(pg::copy(split.inner)));
  pg::append(fields, tables);
  pg::append(fields, planned(relation->subroot, fallback));
  pg::append(fields, names_of(split.work));
  pg::append(fields, pg::call(makeString, pg::copy_string(pushed.not_pushed)));
  pg::call([&] {
    CustomPath* custom = makeNode(CustomPath);
    Path& path = custom->path = *own;
    path.type = T_CustomPath;
    path.pathtype = T_CustomScan;
    path.disabled_nodes = 0;
    path.startup_cost =
        input_cost + (std::max(own->total_cost - input_cost, 0.0) * kShareOfPostgresCost);
    path.total_cost = path.startup_cost + (path.rows * cpu_tuple_cost);
    List* order = split.is_sorted ? relation->subroot->sort_pathkeys : NIL;
    path.pathkeys = convert_subquery_pathkeys(root, relation, order,
                                              make_tlist_from_pathtarget(fallback->pathtarget));
    custom->flags = CUSTOMPATH_SUPPORT_PROJECTION;
    custom->custom_private = fields;
    custom->methods = &kQueryPathMethods;
    relation->pathlist = list_make1(custom);
  });
}

}  // namespace tarn::pushdown
