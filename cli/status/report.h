// The state of Tarn in one database, as `tarn status` and /metrics show it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "db/connection.h"

namespace tarn::cli::status {

// A row of metastore.stat_tables.
struct Table {
  std::string schema;
  std::string name;
  std::string sql_name;
  std::string kind;
  int64_t rows = 0;
  bool is_estimate = false;
  int64_t files = 0;
  int64_t file_bytes = 0;
  int64_t uncompressed_bytes = 0;
  int64_t heap_bytes = 0;
  int64_t history_bytes = 0;

  [[nodiscard]] int64_t bytes() const { return file_bytes + heap_bytes; }
  // Nothing without files.
  [[nodiscard]] std::optional<double> compression() const;
};

// A row of metastore.stat_jobs. Times are seconds since 1970, by the server's clock.
struct Job {
  std::string name;
  int64_t runs = 0;
  int64_t failures = 0;
  std::optional<double> last_start;
  std::optional<double> last_end;
  std::optional<double> running_since;
  std::optional<double> last_failure;
  std::string last_error;  // "" if the role may not see it
};

struct Storage {
  std::string name;
  int64_t free_bytes = 0;
};

struct Problem {
  std::string check;  // a fixed word
  bool is_error = false;
  std::string message;
  std::string remedy;
};

struct Report {
  std::string database;
  std::string server_version;
  std::string tarn_version;  // "" if Tarn does not work there
  double now = 0;
  bool is_monitor = false;  // else storages go unchecked, and others' tables unlisted
  bool is_node = false;     // then the tables are the catalog server's to report
  std::vector<Table> tables;
  std::vector<Job> jobs;
  std::vector<Storage> storages;  // those on a file system
  std::vector<Problem> problems;
};

// Within a transaction whose search path is pg_catalog.
[[nodiscard]] Report read_report(db::Connection& db);

}  // namespace tarn::cli::status
