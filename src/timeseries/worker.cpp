// One pass over the time series of one database, in a process that then ends.
#include "maintenance/background.h"
#include "pg/identity.h"
#include "pg/settings.h"
#include "pg/statements.h"

namespace tarn::timeseries {
namespace {

// Users queue behind a lock that is waited for, so the worker does not wait long.
constexpr const char* kLockTimeout = "100ms";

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
      maintenance::in_transaction(step.c_str(), [&] {
        const pg::Elevated elevated;
        pg::execute(step);
        return true;
      });
    }
  }
}

}  // namespace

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
