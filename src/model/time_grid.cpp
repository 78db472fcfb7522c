#include "model/time_grid.h"

#include <algorithm>
#include <chrono>

#include "model/type.h"

namespace tarn {
namespace {

using namespace std::chrono;

// The calendar repeats after 400 years, which keeps <chrono> within its range.
constexpr int64_t kDaysPerCycle = 146'097;
constexpr int64_t kMonthsPerCycle = 4800;
constexpr year_month kFirstMonth = 2000y / January;

int64_t floor_remainder(int64_t value, int64_t divisor) {
  const int64_t rest = value % divisor;
  return rest < 0 ? rest + divisor : rest;
}

int64_t floor_quotient(int64_t value, int64_t divisor) {
  return (value / divisor) - (value % divisor < 0 ? 1 : 0);
}

std::optional<int64_t> narrow(Int128 value) {
  if (value < INT64_MIN || value > INT64_MAX) return std::nullopt;
  return static_cast<int64_t>(value);
}

}  // namespace

int64_t month_of(int64_t clock) {
  const int64_t day = day_of_micros(clock);
  const year_month_day date(sys_days(kFirstMonth / 1) + days(floor_remainder(day, kDaysPerCycle)));
  return (floor_quotient(day, kDaysPerCycle) * kMonthsPerCycle) +
         (date.year() / date.month() - kFirstMonth).count();
}

std::optional<int64_t> start_of_month(int64_t month) {
  const sys_days first = (kFirstMonth + months(floor_remainder(month, kMonthsPerCycle))) / 1;
  const int64_t day = (floor_quotient(month, kMonthsPerCycle) * kDaysPerCycle) +
                      (first - sys_days(kFirstMonth / 1)).count();
  return narrow(Int128{day} * kMicrosPerDay);
}

std::optional<int64_t> TimeGrid::floor(int64_t clock) const {
  if (months == 0) {  // the shift is below the width
    const int64_t past = floor_remainder(clock, width) - shift;
    return narrow(Int128{clock} - (past < 0 ? past + width : past));
  }
  return narrow(Int128{clock} - shift)
      .and_then([&](int64_t unshifted) {
        const int64_t month = month_of(unshifted);
        return start_of_month(month - floor_remainder(month - origin_month, months));
      })
      .and_then([&](int64_t start) { return narrow(Int128{start} + shift); });
}

std::span<const ZonePeriod>::iterator period_at(std::span<const ZonePeriod> zone, int64_t instant) {
  return std::ranges::upper_bound(zone.subspan(1), instant, {}, &ZonePeriod::start) - 1;
}

std::string periods_to_bytes(std::span<const ZonePeriod> zone) {
  std::string bytes;
  for (const ZonePeriod& period : zone) bytes += bytes_of(period);
  return bytes;
}

std::vector<ZonePeriod> periods_from_bytes(std::string_view bytes) {
  std::vector<ZonePeriod> zone(bytes.size() / sizeof(ZonePeriod));
  for (size_t i = 0; i < zone.size(); ++i) zone[i] = load<ZonePeriod>(bytes.begin(), i);
  return zone;
}

std::optional<int64_t> floor_in_zone(const TimeGrid& grid, std::span<const ZonePeriod> zone,
                                     int64_t instant) {
  const bool counts_twice = grid.months == 0 && grid.width < kMicrosPerDay;
  auto period = period_at(zone, instant);
  for (;; instant = (period--)->start - 1) {
    const std::optional<int64_t> point = grid.floor(instant + period->offset);
    if (!point) return point;
    const Int128 shown_at = Int128{*point} - period->offset;
    if (period == zone.begin()) return narrow(shown_at);
    const bool was_shown_before = *point < period->start + (period - 1)->offset;
    if (shown_at >= period->start && (counts_twice || !was_shown_before)) return narrow(shown_at);
    if (shown_at < period->start && !was_shown_before) return period->start;
  }
}

std::string Buckets::to_bytes(const TimeGrid& grid, std::span<const ZonePeriod> zone) {
  return std::string(bytes_of(grid)) + periods_to_bytes(zone);
}

Buckets Buckets::from_bytes(std::string_view bytes, int64_t epoch) {
  return {load<TimeGrid>(bytes.begin()), epoch, periods_from_bytes(bytes.substr(sizeof(TimeGrid)))};
}

bool Buckets::find(int64_t time) {
  const bool is_even = zone_.size() == 1 && grid_.months == 0;
  if (is_even && Run{known_.end(), known_.count}.contains(time)) {
    known_.first = known_.end();
    return true;
  }
  const std::optional<int64_t> start = floor_in_zone(grid_, zone_, time - epoch_);
  if (!start) return false;
  const int64_t first = *start + epoch_;
  known_ = {first, is_even ? grid_.width : time - first + 1};
  return true;
}

}  // namespace tarn
