// Prepared statements that are likely to run again. Any thread may use it.
#pragma once

#include <chrono>
#include <deque>
#include <list>
#include <mutex>
#include <optional>
#include <string>

#include "engine/handle.h"

namespace tarn::engine {

using ConnectionHandle = Handle<duckdb_connection, duckdb_disconnect>;
using StatementHandle = Handle<duckdb_prepared_statement, duckdb_destroy_prepare>;

class KeptStatements {
 public:
  struct Kept {
    std::string sql;
    ConnectionHandle connection;  // the statement runs on no other
    StatementHandle statement;
    std::chrono::nanoseconds last_run{};
  };

  // Only if its last run took no longer.
  [[nodiscard]] std::optional<Kept> take(
      const std::string& sql, std::chrono::nanoseconds longest = std::chrono::nanoseconds::max());

  // Whether it was asked about this statement lately. Most run only once.
  [[nodiscard]] bool has_seen(const std::string& sql);

  void keep(Kept kept);
  void clear();

 private:
  std::mutex mutex_;
  std::list<Kept> kept_;     // the latest first
  std::deque<size_t> seen_;  // hashes
};

}  // namespace tarn::engine
