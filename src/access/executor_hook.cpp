// Keeps parallel workers from missing an overlay.
#include "access/hooks.h"

#include "pg/shortcuts.h"
#include "table/overlays.h"

namespace tarn::access {
namespace {

ExecutorStart_hook_type next_start = nullptr;
ExecutorRun_hook_type next_run = nullptr;

// Lake scans are never planned inside a worker, but a parallel-safe function can run one there.
void on_run(QueryDesc* query, ScanDirection direction, uint64 count) {
  if (!query->plannedstmt->parallelModeNeeded || !overlays::hide_rows_from_workers()) {
    next_run(query, direction, count);
    return;
  }
  const int workers = std::exchange(max_parallel_workers, 0);
  PG_TRY();
  {
    next_run(query, direction, count);
  }
  PG_FINALLY();
  {
    max_parallel_workers = workers;
  }
  PG_END_TRY();
}

// Until a backend meets a parallel plan, it is spared the other hook.
void on_start(QueryDesc* query, int flags) {
  if (query->plannedstmt->parallelModeNeeded && next_run == nullptr)
    next_run = pg::chain(ExecutorRun_hook, on_run, standard_ExecutorRun);
  next_start(query, flags);
}

}  // namespace

void install_executor_hook() {
  next_start = pg::chain(ExecutorStart_hook, on_start, standard_ExecutorStart);
}

}  // namespace tarn::access
