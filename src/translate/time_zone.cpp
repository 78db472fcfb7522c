#include "translate/time_zone.h"

extern "C" {
#include <pgtime.h>
}

namespace tarn::translate {
namespace {

constexpr int64_t kSecondsPerDay = 86'400;

struct Period {
  int64_t start;  // seconds since 1970; not used of the first
  int64_t offset;
};

std::vector<Period> periods_within(Bounds days) {
  constexpr size_t kMostPeriods = 128;
  auto time = (static_cast<pg_time_t>(days.low) - 2) * kSecondsPerDay;
  const auto end = (static_cast<pg_time_t>(days.high) + 2) * kSecondsPerDay;
  std::vector<Period> periods;
  while (periods.size() < kMostPeriods) {
    long before = 0;
    long after = 0;
    int is_dst = 0;
    pg_time_t next = 0;
    const int found =
        pg_next_dst_boundary(&time, &before, &is_dst, &next, &after, &is_dst, session_timezone);
    if (found < 0) break;
    if (periods.empty()) periods.push_back({time, before});
    if (found == 0 || next > end) return periods;
    // PostgreSQL itself assumes that changes are two days apart.
    if (periods.size() > 1 && next - time < 2 * kSecondsPerDay) break;
    periods.push_back({next, after});
    time = next;
  }
  refuse("times that span too many changes of the time zone");
}

ir::Expr search(const Value& value, std::span<const Period> periods, bool is_local) {
  if (periods.size() == 1) return integer(periods[0].offset * kMicrosPerSecond, Kind::Int64);
  const size_t half = periods.size() / 2;
  // A skipped local time takes the earlier offset, and a repeated one the later.
  const int64_t start = periods[half].start + (is_local ? periods[half].offset : 0);
  return ir::call("(CASE WHEN $0 < $1 THEN $2 ELSE $3 END)",
                  {value.sql, ir::literal(value.type(), Int128{start} * kMicrosPerSecond),
                   search(value, periods.first(half), is_local),
                   search(value, periods.subspan(half), is_local)});
}

}  // namespace

ir::Expr offset_at_instant(const Value& instant) {
  return search(instant, periods_within(instant.bounds), false);
}

ir::Expr offset_at_local_time(const Value& local) {
  return search(local, periods_within(local.bounds), true);
}

}  // namespace tarn::translate
