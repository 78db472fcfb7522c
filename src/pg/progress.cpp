#include "pg/progress.h"

extern "C" {
#include <storage/dsm_registry.h>
#include <storage/procarray.h>
}

#include "pg/guard.h"

namespace tarn::pg {
namespace {

// Each backend writes its own. A reader can catch one half changed, which is no worse than late.
std::span<ProgressReport> reports() {
  static auto* const first = static_cast<ProgressReport*>(call([] {
    bool found = false;
    const auto clear = [](void* memory) {
      std::fill_n(static_cast<ProgressReport*>(memory), MaxBackends, ProgressReport{});
    };
    return GetNamedDSMSegment("tarn progress", MaxBackends * sizeof(ProgressReport), clear, &found);
  }));
  return {first, static_cast<size_t>(MaxBackends)};
}

}  // namespace

Progress::Progress(const char* command, Oid table, int64_t rows_total)
    : report_(reports()[MyProcNumber]) {
  report_ = {MyProcPid, MyDatabaseId, table, command, GetCurrentTimestamp(), rows_total,
             0,         GetUserId()};
}

Progress::~Progress() { report_.pid = 0; }

void Progress::expect(int64_t more_rows) { report_.rows_total += more_rows; }
void Progress::advance(int64_t rows) { report_.rows_done += rows; }

std::vector<ProgressReport> Progress::of_all_backends() {
  std::vector<ProgressReport> running;
  for (const ProgressReport report : reports()) {
    // A backend that was terminated ran no destructor.
    if (report.pid == 0 || report.command == nullptr) continue;
    if (call(BackendPidGetProc, report.pid) != nullptr) running.push_back(report);
  }
  return running;
}

}  // namespace tarn::pg
