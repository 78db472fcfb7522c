// tarn status: tables, background jobs, and problems with their remedies.
#include "common/command.h"

#include <algorithm>
#include <iostream>

#include "db/target.h"
#include "status/report.h"
#include "status/text.h"

namespace tarn::cli::status {
namespace {

db::Target target;

Exit run() {
  db::Connection db = target.connect();
  db.execute(
      "BEGIN ISOLATION LEVEL REPEATABLE READ, READ ONLY; "
      "SET LOCAL search_path = pg_catalog, pg_temp");
  const Report report = read_report(db);
  db.execute("COMMIT");
  std::cout << as_text(report);
  return std::ranges::any_of(report.problems, &Problem::is_error) ? Exit::kFailed : Exit::kOk;
}

const Registration kRegistration({
    .name = "status",
    .summary = "Show tables, background jobs, and problems with the set-up",
    .options = target.options_and({target.user_option()}),
    .run = run,
});

}  // namespace
}  // namespace tarn::cli::status
