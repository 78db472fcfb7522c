// Checks statements before they run, and keeps parallel workers from missing an overlay.
#include "access/hooks.h"

#include "pg/nodes.h"
#include "pg/relation.h"
#include "table/overlays.h"

namespace tarn::access {
namespace {

ExecutorStart_hook_type next_start = nullptr;
ExecutorRun_hook_type next_run = nullptr;

// The callbacks would refuse only once a row matched.
void refuse_changes(const QueryDesc& query) {
  const PlannedStmt& planned = *query.plannedstmt;
  const auto is_lake = [&](Index index) {
    return pg::is_lake_table(rt_fetch(index, planned.rtable)->relid);
  };
  for (const PlanRowMark* mark : pg::items<PlanRowMark>(planned.rowMarks)) {
    if (mark->strength != LCS_NONE && is_lake(mark->rti)) pg::refuse("row locks");
  }
  const auto check = [&](const Plan* plan) {
    if (plan == nullptr || !IsA(plan, ModifyTable)) return;
    const ModifyTable& change = *pg::as<ModifyTable>(plan);
    if (change.operation == CMD_INSERT) return;
    for (int i = 0; i < list_length(change.resultRelations); ++i) {
      if (is_lake(list_nth_int(change.resultRelations, i))) pg::refuse("UPDATE, DELETE or MERGE");
    }
  };
  check(planned.planTree);
  std::ranges::for_each(pg::items<Plan>(planned.subplans), check);
}

void on_start(QueryDesc* query, int flags) {
  pg::entry([&] { refuse_changes(*query); });
  (next_start != nullptr ? next_start : standard_ExecutorStart)(query, flags);
}

void run(QueryDesc* query, ScanDirection direction, uint64 count) {
  (next_run != nullptr ? next_run : standard_ExecutorRun)(query, direction, count);
}

// Lake scans are never planned inside a worker, but a parallel-safe function can run one there.
void on_run(QueryDesc* query, ScanDirection direction, uint64 count) {
  if (!query->plannedstmt->parallelModeNeeded || !overlays::hide_rows_from_workers()) {
    run(query, direction, count);
    return;
  }
  const int workers = std::exchange(max_parallel_workers, 0);
  PG_TRY();
  {
    run(query, direction, count);
  }
  PG_FINALLY();
  {
    max_parallel_workers = workers;
  }
  PG_END_TRY();
}

}  // namespace

void install_executor_hooks() {
  next_start = std::exchange(ExecutorStart_hook, on_start);
  next_run = std::exchange(ExecutorRun_hook, on_run);
}

}  // namespace tarn::access
