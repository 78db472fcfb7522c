// One pass over the time series of one database, in a process that then ends.
#include "maintenance/background.h"
#include "pg/identity.h"
#include "pg/settings.h"
#include "pg/statements.h"
#include "timeseries/hooks.h"

extern "C" {
#include <utils/timeout.h>
}

namespace tarn::timeseries {
namespace {

// Users queue behind a lock that is waited for, so the worker does not wait long.
constexpr const char* kLockTimeout = "100ms";

int step_timeout_milliseconds;

// A step runs its owner's code, which may never end. The server arms no timer in a worker.
void run_step(const std::string& step) {
  if (step_timeout_milliseconds > 0)
    enable_timeout_after(STATEMENT_TIMEOUT, step_timeout_milliseconds);
  maintenance::in_transaction(step.c_str(), [&] {
    const pg::Elevated elevated;
    pg::execute(step);
    return true;
  });
  disable_timeout(STATEMENT_TIMEOUT, false);
  QueryCancelPending = 0;  // if it came too late for this step
}

// A query that gives lines of text.
std::vector<std::string> list(const std::string& query) {
  std::string lines;
  maintenance::in_transaction("looking for work on time series", [&] {
    const pg::Elevated elevated;
    lines = pg::query_text(
        fmt("SELECT coalesce(string_agg(line, E'\\n'), '') FROM ({}) lines (line)", query));
    return true;
  });
  return std::views::split(lines, '\n') | std::ranges::to<std::vector<std::string>>();
}

void run_pass() {
  for (const std::string& phase : list("SELECT quote_literal(unnest(lakets_internal.phases()))")) {
    for (const std::string& step :
         list(fmt("SELECT format('SELECT lakets_internal.run_step(%L, %s, false)', {0}, id) FROM "
                  "lakets_internal.due_steps({0}, NULL, NULL) id",
                  phase))) {
      run_step(step);
    }
  }
}

}  // namespace

void define_worker_settings() {
  constexpr int kHour = SECS_PER_HOUR * 1000;
  DefineCustomIntVariable("tarn.timeseries_timeout",
                          "Sets how long a background step on time series may take.",
                          "0 sets no limit.", &step_timeout_milliseconds, kHour, 0, INT_MAX,
                          PGC_SUSET, GUC_UNIT_MS, nullptr, nullptr, nullptr);
}

extern "C" PGDLLEXPORT void tarn_timeseries_main(Datum database) {
  maintenance::connect_worker(DatumGetObjectId(database), kLockTimeout);
  bool has_any = false;
  maintenance::in_transaction("looking for time series", [&] {
    has_any = settings::timeseries_naptime_milliseconds() > 0 &&
              pg::execute(
                  "SELECT FROM lakets_internal.chronotable UNION ALL SELECT FROM "
                  "lakets_internal.rollup LIMIT 1") > 0;
    return true;
  });
  if (has_any) run_pass();
}

}  // namespace tarn::timeseries
