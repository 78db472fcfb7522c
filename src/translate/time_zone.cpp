#include "translate/time_zone.h"

extern "C" {
#include <pgtime.h>
#include <utils/datetime.h>
}

#include "pg/memory.h"

namespace tarn::translate {
namespace {

constexpr int64_t kSecondsPerDay = 86'400;

ir::Expr offset_among(const Value& time, std::span<const ZonePeriod> periods) {
  if (periods.size() == 1) return integer(periods[0].offset, Kind::Int64);
  return ir::call("tarn_zone_offset(epoch_us($0), $1)",
                  {time.sql, ir::literal({Kind::Blob}, periods_to_bytes(periods))});
}

}  // namespace

Zone Zone::named(const std::string& name) {
  Zone zone;
  int kind = TZNAME_DYNTZ;
  const char* terminated = pg::copy_string(name);
  const bool is_known = name.size() <= TZ_STRLEN_MAX && pg::try_call([&] {
                          kind = DecodeTimezoneName(terminated, &zone.fixed_seconds_, &zone.rules_);
                        });
  if (!is_known || kind == TZNAME_DYNTZ)
    refuse("an unknown time zone, or an abbreviation whose meaning has changed");
  if (kind == TZNAME_FIXED_OFFSET) zone.rules_ = nullptr;
  return zone;
}

// They start in microseconds since 1970.
std::vector<ZonePeriod> Zone::periods_within(Bounds days) const {
  constexpr size_t kMostZonePeriods = 1000;
  if (rules_ == nullptr) return {{0, fixed_seconds_ * kMicrosPerSecond}};
  auto time = (static_cast<pg_time_t>(days.low) - 2) * kSecondsPerDay;
  const auto end = (static_cast<pg_time_t>(days.high) + 2) * kSecondsPerDay;
  std::vector<ZonePeriod> periods;
  while (periods.size() < kMostZonePeriods) {
    long before = 0;
    long after = 0;
    int is_dst = 0;
    pg_time_t next = 0;
    const int found = pg_next_dst_boundary(&time, &before, &is_dst, &next, &after, &is_dst, rules_);
    if (found < 0) break;
    if (periods.empty()) periods.push_back({time * kMicrosPerSecond, before * kMicrosPerSecond});
    if (found == 0 || next > end) return periods;
    // PostgreSQL itself assumes that changes are two days apart.
    if (periods.size() > 1 && next - time < 2 * kSecondsPerDay) break;
    periods.push_back({next * kMicrosPerSecond, after * kMicrosPerSecond});
    time = next;
  }
  refuse("times that span too many changes of the time zone");
}

ir::Expr Zone::offset_at_instant(const Value& instant) const {
  return offset_among(instant, periods_within(instant.bounds));
}

ir::Expr Zone::offset_at_local_time(const Value& local) const {
  std::vector<ZonePeriod> periods = periods_within(local.bounds);
  // A skipped local time takes the earlier offset, and a repeated one the later.
  for (ZonePeriod& period : periods) period.start += period.offset;
  return offset_among(local, periods);
}

}  // namespace tarn::translate
