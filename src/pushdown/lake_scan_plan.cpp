#include "pushdown/lake_scan.h"

extern "C" {
#include <optimizer/cost.h>
#include <optimizer/pathnode.h>
#include <optimizer/restrictinfo.h>
}

#include "pg/nodes.h"
#include "pushdown/planning.h"

namespace tarn::pushdown {
namespace {

// A sequential scan converts every column of every row; this one is much cheaper for each row that
// it rejects, but starts an engine query each time that it is run.
constexpr double kShareOfSequentialCost = 0.25;
constexpr double kStartupRows = 5000;

// The most rows that the query can want of this scan, or 0 if that is unknown.
int row_limit(const PlannerInfo& root) {
  const Query& query = *root.parse;
  const auto is_fixed = [](const Node* count) { return count == nullptr || IsA(count, Const); };
  const bool is_all_there_is = bms_membership(root.all_query_rels) == BMS_SINGLETON &&
                               query.sortClause == NIL && query.rowMarks == NIL;
  if (!is_all_there_is || !is_fixed(query.limitCount) || !is_fixed(query.limitOffset)) return 0;
  return root.limit_tuples > 0 && root.limit_tuples < INT_MAX ? static_cast<int>(root.limit_tuples)
                                                              : 0;
}

Plan* make_plan(PlannerInfo* root, RelOptInfo* relation, CustomPath* path, List* targets,
                List* conditions, List* /*children*/) {
  const Index named =
      relation->top_parent != nullptr ? relation->top_parent->relid : relation->relid;
  char* not_pushed = pg::entry([&] {
    const RangeTblEntry* entry = planner_rt_fetch(named, root);
    if (entry->rtekind != RTE_RELATION) entry = planner_rt_fetch(relation->relid, root);
    return pg::copy_string(Planning::not_pushed(entry->relid));
  });
  CustomScan* plan = makeNode(CustomScan);
  plan->scan.plan.targetlist = targets;
  plan->scan.scanrelid = relation->relid;
  plan->flags = path->flags;
  plan->custom_exprs = extract_actual_clauses(conditions, false);
  plan->custom_private = list_make2(makeInteger(row_limit(*root)), makeString(not_pushed));
  plan->methods = &kLakeScanMethods;
  return &plan->scan.plan;
}

const CustomPathMethods kPathMethods{.CustomName = "LakeScan", .PlanCustomPath = make_plan};

}  // namespace

void offer_lake_scan(PlannerInfo* root, RelOptInfo* relation) {
  const auto is_current_of = [](const RestrictInfo* info) {
    return IsA(info->clause, CurrentOfExpr);
  };
  if (planner_rt_fetch(relation->relid, root)->tablesample != nullptr ||
      std::ranges::any_of(pg::items<RestrictInfo>(relation->baserestrictinfo), is_current_of)) {
    return;
  }
  List* others = NIL;
  for (Path* other : pg::items<Path>(relation->pathlist)) {
    if (other->pathtype != T_SeqScan) pg::append(others, other);
  }
  relation->pathlist = others;
  pg::call([&] {
    CustomPath* custom = makeNode(CustomPath);
    Path& path = custom->path = *create_seqscan_path(root, relation, relation->lateral_relids, 0);
    path.type = T_CustomPath;
    path.pathtype = T_CustomScan;
    const Cost startup = std::min(relation->tuples, kStartupRows) * cpu_tuple_cost;
    path.total_cost = startup + path.startup_cost + (path.rows * cpu_tuple_cost) +
                      ((path.total_cost - path.startup_cost) * kShareOfSequentialCost);
    path.startup_cost += startup;
    custom->flags = CUSTOMPATH_SUPPORT_BACKWARD_SCAN | CUSTOMPATH_SUPPORT_PROJECTION;
    custom->methods = &kPathMethods;
    add_path(relation, &path);
  });
}

}  // namespace tarn::pushdown
