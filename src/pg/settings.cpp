#include "pg/settings.h"

#include "pg/server.h"

#include <sched.h>

extern "C" {
#include <utils/guc.h>
}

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
int write_buffer_kilobytes;
int memory_limit_kilobytes;
int thread_count;

}  // namespace

Pushdown pushdown() { return static_cast<Pushdown>(pushdown_level); }
int64_t inline_rows() { return inline_row_count; }
size_t write_buffer_bytes() { return static_cast<size_t>(write_buffer_kilobytes) * 1024; }
int64_t memory_limit_bytes() { return int64_t{memory_limit_kilobytes} * 1024; }

int threads() {
  if (thread_count > 0) return thread_count;
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) != 0) return kMostAutomaticThreads;
  return std::min(CPU_COUNT(&cores), kMostAutomaticThreads);
}

void define() {
  DefineCustomEnumVariable(
      "tarn.pushdown", "Sets how much of a query on lake tables runs in the engine.",
      "\"on\" allows joins and aggregates, \"scan\" only filters, \"off\" nothing.",
      &pushdown_level, std::to_underlying(Pushdown::On), kPushdownLevels.data(), PGC_USERSET,
      GUC_EXPLAIN, nullptr, nullptr, nullptr);
  DefineCustomIntVariable(
      "tarn.inline_rows", "Sets the number of rows below which a write makes no file.",
      "Smaller writes are kept in the catalog. 0 sends every write to a file.", &inline_row_count,
      1000, 0, 1'000'000, PGC_USERSET, 0, nullptr, nullptr, nullptr);
  DefineCustomIntVariable(
      "tarn.write_buffer", "Sets the memory for rows that wait to be written to a file.",
      "A second buffer of this size is being written meanwhile.", &write_buffer_kilobytes,
      64 * kKilobytesPerMegabyte, 64, 1024 * kKilobytesPerMegabyte, PGC_USERSET, GUC_UNIT_KB,
      nullptr, nullptr, nullptr);
  DefineCustomIntVariable("tarn.memory_limit", "Sets the memory of each backend's engine.",
                          "A query that needs more spills to disk or fails.",
                          &memory_limit_kilobytes, 1024 * kKilobytesPerMegabyte,
                          16 * kKilobytesPerMegabyte, INT_MAX, PGC_SUSET, GUC_UNIT_KB, nullptr,
                          nullptr, nullptr);
  DefineCustomIntVariable("tarn.threads", "Sets the threads of each backend's engine.",
                          "0 uses every core, up to 8.", &thread_count, 0, 0, 1024, PGC_SUSET, 0,
                          nullptr, nullptr, nullptr);
  MarkGUCPrefixReserved("tarn");
}

}  // namespace tarn::settings
