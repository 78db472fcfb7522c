// Keeps parallel workers from missing an overlay.
#include "access/hooks.h"

#include "table/overlays.h"

namespace tarn::access {
namespace {

ExecutorRun_hook_type next_run = nullptr;

void run(QueryDesc* query, ScanDirection direction, uint64 count) {
  (next_run != nullptr ? next_run : standard_ExecutorRun)(query, direction, count);
}

// Lake scans are never planned inside a worker, but a parallel-safe function can run one there.
[[gnu::hot]] void on_run(QueryDesc* query, ScanDirection direction, uint64 count) {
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

void install_executor_hook() { next_run = std::exchange(ExecutorRun_hook, on_run); }

}  // namespace tarn::access
