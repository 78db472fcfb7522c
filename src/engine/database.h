// An in-memory DuckDB instance, and blocking calls into it.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "engine/attachment.h"
#include "engine/chunk.h"
#include "engine/kept_statements.h"
#include "engine/turns.h"
#include "storage/s3_config.h"

namespace tarn::engine {

struct Limits {
  int64_t memory_bytes = 0;
  int threads = 1;
  std::optional<int64_t> spill_bytes;

  bool operator==(const Limits&) const = default;
};

class Database {
 public:
  // The engine creates `spill_folder` when it needs it, and removes it on closing.
  Database(const Limits& limits, const std::string& spill_folder);

  [[nodiscard]] const Limits& limits() const { return limits_; }

  // After an internal error the instance refuses all work.
  [[nodiscard]] bool is_broken() const { return broken_; }
  void retire() { broken_ = true; }

  // Lets statements read s3:// paths. Only the thread that opened the instance may call it.
  void read_s3(const storage::S3Config& config);
  [[nodiscard]] bool reads_s3() const { return s3_.load() != nullptr; }

  [[nodiscard]] Attachments& attachments() { return attachments_; }
  [[nodiscard]] KeptStatements& kept_statements() { return kept_statements_; }

 private:
  friend class Connection;

  Limits limits_;
  Handle<duckdb_database, duckdb_close> database_;
  std::atomic<bool> broken_ = false;
  std::atomic<std::shared_ptr<const storage::S3Config>> s3_;
  KeptStatements kept_statements_;
  Attachments attachments_{*this};
};

class Connection {
 public:
  explicit Connection(Database& database);

  // Runs one statement and hands over its rows as they come. Throws EngineError.
  void run(const std::string& sql, const std::function<void(Chunk)>& consume);

  // The same, as this object's last statement. It stays prepared if that seems to pay, so it must
  // read nothing but attachments.
  void run_and_keep(const std::string& sql, const std::function<void(Chunk)>& consume);

  // Runs a kept statement once more, and keeps it.
  static void run_again(Database& database, KeptStatements::Kept kept,
                        const std::function<void(Chunk)>& consume);

  // Later statements take them until their first rows are ready. `stop` ends a wait for one.
  void take_turns(Rota rota, std::stop_token stop);

  // Stops the running statement, if there is one. Any thread may call it.
  void interrupt();

  [[nodiscard]] duckdb_connection get() const { return connection_.get(); }

 private:
  Connection(Database& database, ConnectionHandle connection)
      : database_(database), connection_(std::move(connection)) {}

  [[nodiscard]] StatementHandle prepare(const std::string& sql);
  void execute(const StatementHandle& statement, const std::function<void(Chunk)>& consume);
  void execute_timed(KeptStatements::Kept& kept, const std::function<void(Chunk)>& consume);
  void keep(KeptStatements::Kept kept);
  void exchange(ConnectionHandle& other);
  void work_on(duckdb_pending_result pending);
  void check(duckdb_result* result);
  [[noreturn]] void fail(const char* message);

  Database& database_;
  std::mutex mutex_;  // for changing connection_, and for other threads
  ConnectionHandle connection_;
  std::optional<Rota> rota_;
  std::stop_token stop_;
};

}  // namespace tarn::engine
