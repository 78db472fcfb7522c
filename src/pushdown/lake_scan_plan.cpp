#include "pushdown/lake_scan.h"

extern "C" {
#include <optimizer/cost.h>
#include <optimizer/pathnode.h>
#include <optimizer/restrictinfo.h>
}

#include "history/scan_point.h"
#include "pg/nodes.h"
#include "pushdown/costs.h"
#include "pushdown/planning.h"

namespace tarn::pushdown {
namespace {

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

// Whether each row goes straight to an UPDATE, which will ask for all its columns.
bool feeds_update(const PlannerInfo& root, const RelOptInfo& relation) {
  return root.parse->commandType == CMD_UPDATE &&
         bms_membership(root.all_query_rels) == BMS_SINGLETON &&
         bms_is_member(static_cast<int>(relation.relid), root.all_result_relids);
}

Plan* make_scan_plan(PlannerInfo* root, RelOptInfo* relation, CustomPath* path, List* targets,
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
  Expr* point =
      pg::entry([&] { return history::point_argument(*planner_rt_fetch(relation->relid, root)); });
  if (point != nullptr) plan->custom_exprs = lcons(copyObjectImpl(point), plan->custom_exprs);
  plan->custom_private =
      list_make4(makeInteger(row_limit(*root)), makeString(not_pushed),
                 makeBoolean(feeds_update(*root, *relation)), makeBoolean(point != nullptr));
  plan->methods = &kLakeScanMethods;
  return &plan->scan.plan;
}

const CustomPathMethods kScanPathMethods{.CustomName = "LakeScan",
                                         .PlanCustomPath = make_scan_plan};

}  // namespace

void offer_lake_scan(PlannerInfo* root, RelOptInfo* relation) {
  const RangeTblEntry& entry = *planner_rt_fetch(relation->relid, root);
  if (entry.tablesample != nullptr && history::point_argument(entry) == nullptr) return;
  List* others = NIL;
  for (Path* other : pg::items<Path>(relation->pathlist)) {
    if (other->pathtype != T_SeqScan && other->pathtype != T_SampleScan) pg::append(others, other);
  }
  relation->pathlist = others;
  pg::call([&] {
    CustomPath* custom = makeNode(CustomPath);
    Path& path = custom->path = *create_seqscan_path(root, relation, relation->lateral_relids, 0);
    path.type = T_CustomPath;
    path.pathtype = T_CustomScan;
    cost_lake_scan(&path);
    custom->flags = CUSTOMPATH_SUPPORT_BACKWARD_SCAN | CUSTOMPATH_SUPPORT_PROJECTION;
    custom->methods = &kScanPathMethods;
    add_path(relation, &path);
  });
}

}  // namespace tarn::pushdown
