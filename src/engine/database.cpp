#include "engine/database.h"

#include <algorithm>
#include <array>
#include <thread>

#include "base/format.h"
#include "base/signals.h"
#include "engine/copy_function.h"
#include "engine/division.h"
#include "engine/feed.h"
#include "engine/float_functions.h"
#include "engine/json_function.h"
#include "engine/jsonb_functions.h"
#include "engine/moments.h"
#include "engine/row_mask.h"
#include "engine/series_functions.h"
#include "engine/text_functions.h"
#include "engine/zone_function.h"

namespace tarn::engine {
namespace {

using Config = Handle<duckdb_config, duckdb_destroy_config>;

Config configure(const Limits& limits, const std::string& spill_folder) {
  Config config;
  if (duckdb_create_config(config.out()) == DuckDBError) throw std::bad_alloc();
  const auto set = [&](const char* name, const std::string& value) {
    if (duckdb_set_config(config.get(), name, value.c_str()) == DuckDBError) {
      throw Error(sqlstate::kInternalError,
                  fmt("the lake engine does not accept {} = {}", name, value));
    }
  };
  set("autoinstall_known_extensions", "false");
  set("autoload_known_extensions", "false");
  set("allow_persistent_secrets", "false");
  set("allow_unsigned_extensions", "true");  // conda-forge's httpfs is unsigned
  set("memory_limit", fmt("{}B", limits.memory_bytes));
  // Else the blocks that make way for a large hash table stay resident beside it.
  set("allocator_bulk_deallocation_flush_threshold", "32MiB");
  set("threads", std::to_string(limits.threads));
  set("pin_threads", "off");
  set("temp_directory", spill_folder);
  if (limits.spill_bytes) set("max_temp_directory_size", fmt("{}B", *limits.spill_bytes));
  // In 1.5.1 these give wrong answers; see tests/test_engine_faults.py.
  set("disabled_optimizers", "top_n_window_elimination,window_self_join");
  // The kernel already caches local files, once for all backends.
  set("enable_external_file_cache", "false");
  return config;
}

// A pending statement tells the type of its error only by the name that starts the message.
duckdb_error_type type_named_in(std::string_view message) {
  constexpr std::array<std::pair<std::string_view, duckdb_error_type>, 10> kNames{{
      {"Conversion", DUCKDB_ERROR_CONVERSION},
      {"Decimal", DUCKDB_ERROR_DECIMAL},
      {"FATAL", DUCKDB_ERROR_FATAL},
      {"HTTP", DUCKDB_ERROR_HTTP},
      {"INTERNAL", DUCKDB_ERROR_INTERNAL},
      {"INTERRUPT", DUCKDB_ERROR_INTERRUPT},
      {"Invalid Input", DUCKDB_ERROR_INVALID_INPUT},
      {"IO", DUCKDB_ERROR_IO},
      {"Out of Memory", DUCKDB_ERROR_OUT_OF_MEMORY},
      {"Out of Range", DUCKDB_ERROR_OUT_OF_RANGE},
  }};
  for (const auto& [name, type] : kNames) {
    if (message.starts_with(fmt("{} Error: ", name))) return type;
  }
  return DUCKDB_ERROR_INVALID;
}

}  // namespace

Database::Database(const Limits& limits, const std::string& spill_folder) : limits_(limits) {
  const BlockedSignals inherited_by_the_pool;
  char* message = nullptr;
  if (duckdb_open_ext(nullptr, database_.out(), configure(limits, spill_folder).get(), &message) ==
      DuckDBError) {
    const std::unique_ptr<char, decltype(&duckdb_free)> owned(message, duckdb_free);
    throw EngineError(DUCKDB_ERROR_INVALID, message);
  }
  Connection connection(*this);
  register_feed(connection.get());
  register_row_mask(connection.get());
  register_copy_functions(connection.get());
  register_division(connection.get());
  register_float_functions(connection.get());
  register_json_function(connection.get());
  register_series_functions(connection.get());
  register_text_functions(connection.get());
  register_jsonb_functions(connection.get());
  register_moments(connection.get());
  register_zone_function(connection.get());
  // Files never change, so their footers can be kept.
  connection.run("SET GLOBAL parquet_metadata_cache = true", [](const Chunk&) {});
}

Connection::Connection(Database& database) : database_(database) {
  if (duckdb_connect(database.database_.get(), connection_.out()) == DuckDBError) {
    database.broken_ = true;
    throw EngineError(DUCKDB_ERROR_CONNECTION, "could not connect to the engine");
  }
}

void Connection::run(const std::string& sql, const std::function<void(Chunk)>& consume) {
  execute(prepare(sql), consume);
}

void Connection::run_and_keep(const std::string& sql, const std::function<void(Chunk)>& consume) {
  // A statement that runs for longer saves little, and holds on to much.
  constexpr int kMostRunsPerPreparation = 10;
  KeptStatements& statements = database_.kept_statements();
  std::optional<KeptStatements::Kept> kept = statements.take(sql);
  if (kept) {
    exchange(kept->connection);
    execute_timed(*kept, consume);
  } else {
    const auto start = std::chrono::steady_clock::now();
    kept = {.sql = sql, .statement = prepare(sql)};
    const auto preparation = std::chrono::steady_clock::now() - start;
    execute_timed(*kept, consume);
    if (!statements.has_seen(sql) ||
        preparation + kept->last_run > kMostRunsPerPreparation * preparation)
      return;
  }
  keep(std::move(*kept));
}

void Connection::run_again(Database& database, KeptStatements::Kept kept,
                           const std::function<void(Chunk)>& consume) {
  Connection connection(database, std::move(kept.connection));
  connection.execute_timed(kept, consume);
  connection.keep(std::move(kept));
}

void Connection::execute_timed(KeptStatements::Kept& kept,
                               const std::function<void(Chunk)>& consume) {
  const auto start = std::chrono::steady_clock::now();
  execute(kept.statement, consume);
  kept.last_run = std::chrono::steady_clock::now() - start;
}

void Connection::keep(KeptStatements::Kept kept) {
  exchange(kept.connection);
  database_.kept_statements().keep(std::move(kept));
}

void Connection::take_turns(Rota rota, std::stop_token stop) {
  rota_ = rota;
  stop_ = std::move(stop);
}

void Connection::interrupt() {
  const std::scoped_lock lock(mutex_);
  duckdb_interrupt(connection_.get());
}

void Connection::exchange(ConnectionHandle& other) {
  const std::scoped_lock lock(mutex_);
  std::swap(connection_, other);
}

StatementHandle Connection::prepare(const std::string& sql) {
  StatementHandle statement;
  if (duckdb_prepare(get(), sql.c_str(), statement.out()) == DuckDBError)
    fail(duckdb_prepare_error(statement.get()));
  return statement;
}

void Connection::execute(const StatementHandle& statement,
                         const std::function<void(Chunk)>& consume) {
  Handle<duckdb_pending_result, duckdb_destroy_pending> pending;
  Handle<duckdb_result, duckdb_destroy_result> result;
  duckdb_pending_prepared_streaming(statement.get(), pending.out());
  work_on(pending.get());
  if (duckdb_execute_pending(pending.get(), result.out()) == DuckDBError) {
    check(result.out());
    throw EngineError(DUCKDB_ERROR_INVALID, "the statement could not be started");
  }
  while (duckdb_data_chunk chunk = duckdb_fetch_chunk(result.get())) consume(Chunk(chunk));
  check(result.out());  // a failure also ends the stream
}

// Until the first rows are ready. The engine's own loop spins while other threads have the tasks.
void Connection::work_on(duckdb_pending_result pending) {
  constexpr int kYieldsBeforeSleep = 200;  // a sleep outlasts the tasks of a short query
  constexpr std::chrono::microseconds kSleep(50);
  std::optional<Turns> turns;
  if (rota_) turns.emplace(*rota_, stop_);
  for (int idle_tries = 0;;) {
    const duckdb_pending_state state = duckdb_pending_execute_task(pending);
    if (state == DUCKDB_PENDING_RESULT_READY) return;
    if (state == DUCKDB_PENDING_ERROR) fail(duckdb_pending_error(pending));
    if (state != DUCKDB_PENDING_NO_TASKS_AVAILABLE) {
      idle_tries = 0;
    } else if (++idle_tries <= kYieldsBeforeSleep) {
      std::this_thread::yield();
    } else {
      std::this_thread::sleep_for(kSleep);
    }
    if (turns) turns->wait_if_over();
  }
}

void Connection::check(duckdb_result* result) {
  if (const char* message = duckdb_result_error(result)) fail(message);
}

void Connection::fail(const char* message) {
  if (message == nullptr) throw std::bad_alloc();
  const duckdb_error_type type = type_named_in(message);
  if (type == DUCKDB_ERROR_FATAL || type == DUCKDB_ERROR_INTERNAL) database_.broken_ = true;
  const auto s3 = database_.s3_.load();
  if (!s3) throw EngineError(type, message);
  // The lines after the first are about the credentials.
  const std::string_view words = message;
  throw EngineError(
      type, s3->without_credentials(std::string(words.substr(0, words.find('\n')))).c_str());
}

}  // namespace tarn::engine
