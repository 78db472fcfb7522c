#include "pg/settings.h"

#include "pg/server.h"

extern "C" {
#include <utils/guc.h>
#include <utils/plancache.h>
}

#include "base/machine.h"
#include "pg/shortcuts.h"

namespace tarn::settings {
namespace {

constexpr int kKilobytesPerMegabyte = 1024;
constexpr int kMostAutomaticThreads = 8;

constexpr std::array<config_enum_entry, 4> kPushdownLevels{{
    {"off", std::to_underlying(Pushdown::Off), false},
    {"scan", std::to_underlying(Pushdown::Scan), false},
    {"on", std::to_underlying(Pushdown::On), false},
    {nullptr, 0, false},
}};

int pushdown_level;
int inline_row_count;
int direct_row_count;
int write_buffer_kilobytes;
int memory_limit_kilobytes;
int thread_count;
int cache_size_megabytes;
int total_thread_count;
int total_memory_megabytes;
int share_timeout;
char* default_storage_name;
char* admin_role_name;
int min_storage_megabytes;
int s3_timeout;
int maintenance_interval;
double timeseries_naptime;
char* history_retention_text;
int64_t history_retention;
char* as_of_text;
std::optional<Moment> as_of_moment;

// Hands a parsed value from a check hook to its assign hook.
template <typename T>
bool keep(const T& value, void** extra) {
  *extra = guc_malloc(LOG, sizeof value);
  if (*extra != nullptr) new (*extra) T(value);
  return *extra != nullptr;
}

bool check_history_retention(char** text, void** extra, GucSource /*source*/) {
  ErrorSaveContext errors{T_ErrorSaveContext};
  Datum parsed = 0;
  GUC_check_errdetail("It must be an interval that is not negative, such as \"7 days\".");
  if (!DirectInputFunctionCallSafe(interval_in, *text, InvalidOid, -1,
                                   reinterpret_cast<Node*>(&errors), &parsed)) {
    return false;
  }
  constexpr double kLongest = 1000 * DAYS_PER_YEAR * USECS_PER_DAY;
  const Interval* length = DatumGetIntervalP(parsed);
  const double days = (static_cast<double>(length->month) * DAYS_PER_MONTH) + length->day;
  const double micros = (days * USECS_PER_DAY) + static_cast<double>(length->time);
  return micros >= 0 && keep(static_cast<int64_t>(std::min(micros, kLongest)), extra);
}

bool check_as_of(char** text, void** extra, GucSource /*source*/) {
  if (**text == '\0') return true;
  GUC_check_errdetail("It must be a snapshot id or a timestamp.");
  // Before the first transaction the server cannot read a timestamp.
  const std::optional<Moment> moment = IsTransactionState() ? parse_moment(*text) : std::nullopt;
  return moment && keep(*moment, extra);
}

void assign_as_of(const char* /*text*/, void* extra) {
  // Plans for the past use no index.
  if (as_of_moment.has_value() != (extra != nullptr)) ResetPlanCache();
  as_of_moment = extra != nullptr ? std::optional(*static_cast<Moment*>(extra)) : std::nullopt;
}

// The log filter looks at each commit whether the user is a member.
void assign_admin_role(const char* name, void* /*extra*/) {
  if (*name != '\0') pg::watch_every_commit();
}

void define_metastore_settings() {
  DefineCustomStringVariable("tarn.default_storage", "Sets the storage of new lake tables.",
                             nullptr, &default_storage_name, "default", PGC_SUSET, 0, nullptr,
                             nullptr, nullptr);
  DefineCustomStringVariable("tarn.admin_role", "Sets the role whose members manage the metastore.",
                             "Superusers always do.", &admin_role_name, "", PGC_SUSET, GUC_IS_NAME,
                             nullptr, assign_admin_role, nullptr);
  DefineCustomIntVariable("tarn.min_storage_space", "Sets the free space that a new storage needs.",
                          nullptr, &min_storage_megabytes, 10 * 1024, 0, INT_MAX, PGC_SUSET,
                          GUC_UNIT_MB, nullptr, nullptr, nullptr);
  DefineCustomIntVariable("tarn.s3_timeout", "Sets how long to wait for a silent S3 service.",
                          "A request is tried four times.", &s3_timeout, 30, 1, 3600, PGC_SUSET,
                          GUC_UNIT_S, nullptr, nullptr, nullptr);
  DefineCustomIntVariable("tarn.maintenance_interval", "Sets the pause between maintenance passes.",
                          "0 turns background maintenance off.", &maintenance_interval, 15'000, 0,
                          INT_MAX, PGC_SIGHUP, GUC_UNIT_MS, nullptr, nullptr, nullptr);
  DefineCustomStringVariable(
      "tarn.history_retention", "Sets how long the past of lake tables is kept.", nullptr,
      &history_retention_text, "7d", PGC_SUSET, 0, check_history_retention,
      [](const char* /*text*/, void* extra) { history_retention = *static_cast<int64_t*>(extra); },
      nullptr);
  DefineCustomStringVariable("tarn.as_of", "Shows lake tables as they were at a snapshot or time.",
                             "They are read-only meanwhile.", &as_of_text, "", PGC_USERSET,
                             GUC_EXPLAIN | GUC_DISALLOW_IN_FILE, check_as_of, assign_as_of,
                             nullptr);
}

void define_budget_settings() {
  DefineCustomIntVariable("tarn.total_threads", "Sets the threads that all engines share.",
                          "0 uses every core.", &total_thread_count, 0, 0, 65'536, PGC_SIGHUP, 0,
                          nullptr, nullptr, nullptr);
  DefineCustomIntVariable("tarn.total_memory", "Sets the memory that all engines share.",
                          "0 uses half of what shared_buffers leaves.", &total_memory_megabytes, 0,
                          0, INT_MAX, PGC_SIGHUP, GUC_UNIT_MB, nullptr, nullptr, nullptr);
  DefineCustomIntVariable("tarn.share_timeout", "Sets how long a statement waits for free memory.",
                          "It then runs beyond tarn.total_memory.", &share_timeout, 10'000, 0,
                          INT_MAX, PGC_SUSET, GUC_UNIT_MS, nullptr, nullptr, nullptr);
}

}  // namespace

Pushdown pushdown() { return static_cast<Pushdown>(pushdown_level); }
int64_t inline_rows() { return inline_row_count; }
int64_t direct_rows() { return direct_row_count; }
size_t write_buffer_bytes() { return static_cast<size_t>(write_buffer_kilobytes) * 1024; }
int64_t memory_limit_bytes() { return int64_t{memory_limit_kilobytes} * 1024; }

int threads() {
  return thread_count > 0 ? thread_count : std::min(machine::cores(), kMostAutomaticThreads);
}

int total_threads() { return total_thread_count > 0 ? total_thread_count : machine::cores(); }

int64_t total_memory_bytes() {
  constexpr int64_t kLeast = int64_t{16} << 20U;
  const int64_t automatic = (machine::memory_bytes() - (int64_t{NBuffers} * BLCKSZ)) / 2;
  return std::max(total_memory_megabytes > 0 ? int64_t{total_memory_megabytes} << 20U : automatic,
                  kLeast);
}

int share_timeout_milliseconds() { return share_timeout; }

std::string default_storage() {
  return *default_storage_name != '\0' ? default_storage_name : "default";
}
std::string admin_role() { return admin_role_name; }
int64_t min_storage_bytes() {
  return int64_t{min_storage_megabytes} * kKilobytesPerMegabyte * 1024;
}
int64_t cache_size_bytes() { return int64_t{cache_size_megabytes} * kKilobytesPerMegabyte * 1024; }
int s3_timeout_seconds() { return s3_timeout; }
int maintenance_interval_milliseconds() { return maintenance_interval; }
int timeseries_naptime_milliseconds() {
  return static_cast<int>(std::ceil(timeseries_naptime * 1000));
}
int64_t history_retention_micros() { return history_retention; }
std::optional<Moment> as_of() { return as_of_moment; }

void define() {
  define_metastore_settings();
  define_budget_settings();
  DefineCustomEnumVariable(
      "tarn.pushdown", "Sets how much of a query on lake tables runs in the engine.",
      "\"on\" allows joins and aggregates, \"scan\" only filters, \"off\" nothing.",
      &pushdown_level, std::to_underlying(Pushdown::On), kPushdownLevels.data(), PGC_USERSET,
      GUC_EXPLAIN, nullptr, nullptr, nullptr);
  DefineCustomIntVariable(
      "tarn.inline_rows", "Sets the number of rows below which a write makes no file.",
      "Smaller writes are kept in the catalog. 0 sends every write to a file.", &inline_row_count,
      1000, 0, 1'000'000, PGC_USERSET, 0, nullptr, nullptr, nullptr);
  DefineCustomIntVariable("tarn.direct_rows",
                          "Sets the most rows that a query may read to run without the engine.",
                          "0 sends every pushed query to the engine.", &direct_row_count, 65'536, 0,
                          250'000, PGC_USERSET, GUC_EXPLAIN, nullptr, nullptr, nullptr);
  DefineCustomIntVariable(
      "tarn.write_buffer", "Sets the memory for rows that wait to be written to a file.",
      "A second buffer of this size is being written meanwhile.", &write_buffer_kilobytes,
      64 * kKilobytesPerMegabyte, 64, 1024 * kKilobytesPerMegabyte, PGC_USERSET, GUC_UNIT_KB,
      nullptr, nullptr, nullptr);
  DefineCustomIntVariable("tarn.memory_limit", "Sets the most memory of each backend's engine.",
                          "A query that needs more spills to disk or fails.",
                          &memory_limit_kilobytes, 1024 * kKilobytesPerMegabyte,
                          16 * kKilobytesPerMegabyte, INT_MAX, PGC_SUSET, GUC_UNIT_KB, nullptr,
                          nullptr, nullptr);
  DefineCustomIntVariable("tarn.threads", "Sets the most threads of each backend's engine.",
                          "0 uses every core, up to 8.", &thread_count, 0, 0, 1024, PGC_SUSET, 0,
                          nullptr, nullptr, nullptr);
  DefineCustomIntVariable("tarn.cache_size", "Sets the disk space for fast copies of lake files.",
                          "0 turns the cache off.", &cache_size_megabytes, 10 * 1024, 0, INT_MAX,
                          PGC_SUSET, GUC_UNIT_MB, nullptr, nullptr, nullptr);
  DefineCustomRealVariable("tarn.timeseries_naptime",
                           "Sets the pause between passes over time series.", "0 turns them off.",
                           &timeseries_naptime, 10, 0, SECS_PER_DAY, PGC_SUSET, GUC_UNIT_S, nullptr,
                           nullptr, nullptr);
  MarkGUCPrefixReserved("tarn");
}

}  // namespace tarn::settings
