#include "status/report.h"

#include <functional>

#include "base/text.h"
#include "status/text.h"

namespace tarn::cli::status {
namespace {

constexpr char kInstallationProblems[] = {
#embed "installation.sql" suffix(, 0)
};
constexpr char kOperationProblems[] = {
#embed "operation.sql" suffix(, 0)
};

constexpr int64_t kLowSpace = int64_t{1} << 30;

int64_t whole(const db::Value& value) { return std::stoll(value.value()); }
bool truth(const db::Value& value) { return value == "t"; }
std::optional<double> seconds(const db::Value& value) {
  return value.transform([](const std::string& text) { return std::stod(text); });
}

void add_problems(Report& report, db::Connection& db, const char* query) {
  for (const db::Row& row : db.rows(query)) {
    report.problems.push_back({*row[0], truth(row[1]), *row[2], *row[3]});
  }
}

void add_tables(Report& report, db::Connection& db) {
  for (const db::Row& row : db.rows(R"(
         SELECT schemaname, relname, format('%I.%I', schemaname, relname), kind, row_count,
                is_estimate, files, file_bytes, uncompressed_bytes, heap_bytes, history_bytes
         FROM metastore.stat_tables ORDER BY 1, 2)")) {
    report.tables.push_back({*row[0], *row[1], *row[2], *row[3], whole(row[4]), truth(row[5]),
                             whole(row[6]), whole(row[7]), whole(row[8]), whole(row[9]),
                             whole(row[10])});
  }
}

void add_jobs(Report& report, db::Connection& db) {
  for (const db::Row& row : db.rows(R"(
         SELECT job, runs, failures, extract(epoch FROM last_start), extract(epoch FROM last_end),
                extract(epoch FROM running_since), extract(epoch FROM last_failure),
                concat_ws(': ', failed_step, message)
         FROM metastore.stat_jobs ORDER BY 1)")) {
    report.jobs.push_back({*row[0], whole(row[1]), whole(row[2]), seconds(row[3]), seconds(row[4]),
                           seconds(row[5]), seconds(row[6]), *row[7]});
  }
}

// A check that fails or hangs must not keep the rest from being reported.
std::optional<db::Error> failure_of(db::Connection& db, const std::function<void()>& check) {
  std::optional<db::Error> failure;
  db.execute("SAVEPOINT checking; SET LOCAL statement_timeout = '5s'");
  try {
    check();
  } catch (const db::Error& error) {
    if (!db.is_open()) throw;
    failure = error;
  }
  db.execute("ROLLBACK TO checking; RELEASE checking");
  return failure;
}

bool is_timeout(const db::Error& error) { return error.sqlstate() == "57014"; }

std::string cause_of(const db::Error& error) {
  return is_timeout(error) ? "no answer in time" : error.what();
}

void check_catalog(Report& report, db::Connection& db) {
  const auto failure = failure_of(db, [&] { db.execute("SELECT metastore.check_catalog()"); });
  if (!failure) return;
  if (failure->sqlstate().starts_with("08") || is_timeout(*failure)) {
    report.problems.push_back(
        {"catalog_unreachable", true,
         "The catalog server cannot be reached: " + cause_of(*failure) + ".",
         "Check that it runs, and the options and user mappings of the server tarn_catalog."});
  } else {
    report.problems.push_back(
        {"catalog_unusable", false,
         "This role cannot use the catalog server: " + cause_of(*failure) + ".",
         "Give it a user mapping for the server tarn_catalog, and both servers the same Tarn."});
  }
}

void check_storage(Report& report, db::Connection& db, const std::string& name) {
  const std::string storage = "Storage " + enclose(name, '"');
  db::Value free;
  const auto failure =
      failure_of(db, [&] { free = db.value("SELECT metastore.check_storage($1)", {name}); });
  if (failure && failure->sqlstate() == "55000") {
    report.problems.push_back(
        {"storage_not_owned", false, storage + " is not writable: " + cause_of(*failure) + ".",
         "If no other database writes there, run SELECT metastore.claim_storage(" +
             enclose(name, '\'') + ")."});
  } else if (failure) {
    report.problems.push_back(
        {"storage_unreachable", true, storage + " cannot be reached: " + cause_of(*failure) + ".",
         "Check its mount and its permissions, or on S3 its endpoint and its secret."});
  } else if (free) {
    report.storages.push_back({name, whole(free)});
    if (whole(free) >= kLowSpace) return;
    report.problems.push_back({"storage_low_on_space", false,
                               storage + " has " + size_text(whole(free)) + " free.",
                               "Add space, or shorten tarn.history_retention."});
  }
}

}  // namespace

std::optional<double> Table::compression() const {
  if (file_bytes == 0) return std::nullopt;
  return static_cast<double>(uncompressed_bytes) / static_cast<double>(file_bytes);
}

Report read_report(db::Connection& db) {
  Report report{.database = *db.value("SELECT current_database()"),
                .server_version = *db.value("SHOW server_version")};
  add_problems(report, db, kInstallationProblems);
  if (!report.problems.empty()) return report;

  db.execute("SET LOCAL jit = off");  // compiling would take longer than these queries do
  report.tarn_version = *db.value("SELECT extversion FROM pg_extension WHERE extname = 'tarn'");
  report.is_monitor =
      truth(db.value("SELECT metastore.is_admin() OR pg_has_role('pg_read_all_stats', 'USAGE')"));
  report.is_node = truth(db.value("SELECT metastore.is_node()"));
  add_tables(report, db);
  add_jobs(report, db);
  report.now = *seconds(db.value("SELECT extract(epoch FROM clock_timestamp())"));
  add_problems(report, db, kOperationProblems);
  if (report.is_node) check_catalog(report, db);
  if (!report.is_monitor) return report;
  for (const db::Row& row : db.rows("SELECT storage_name FROM axe_catalog.pga_storage WHERE "
                                    "end_snapshot IS NULL ORDER BY 1")) {
    check_storage(report, db, *row[0]);
  }
  return report;
}

}  // namespace tarn::cli::status
