// Buckets of time, and the changes of zone around them.
#include "base/format.h"
#include "direct/kernels.h"
#include "model/time_grid.h"

namespace tarn::direct {
namespace {

constexpr Type kTimestamp{Kind::Timestamp};
constexpr Type kTimestampTz{Kind::TimestampTz};
constexpr Type kBigint{Kind::Int64};

ColumnPtr timestamps(const Call& call) {
  ColumnPtr column = call[0];
  if (column->type() != kTimestamp && column->type() != kTimestampTz) decline();
  return column;
}

// Of a column of microseconds.
template <typename Change>
ColumnPtr change_each(const Column& times, Type result, Change change) {
  return compute(result, times.valid(), [&change, data = times.data()](size_t row) {
    return change(ordinary(load<int64_t>(data, row)));
  });
}

ColumnPtr floor_each(const Column& times, Type result, Buckets buckets) {
  return change_each(times, result, [&](int64_t time) {
    if (!buckets.go_to(time)) decline();
    return buckets.start();
  });
}

Kernel time_bucket(Kind kind) {
  return [=](const Call& call) {
    return floor_each(*call.of_kind(0, kind), {kind},
                      Buckets::from_bytes(call.bytes(1), call.integer(2)));
  };
}

Kernel truncation(TimeGrid grid) {
  return [=](const Call& call) {
    return floor_each(*call.of_kind(0, Kind::Timestamp), kTimestamp,
                      Buckets(grid, kEpochShiftMicros));
  };
}

ColumnPtr date_bin(const Call& call) {
  const int64_t width = ordinary(call.integer(2));
  if (width <= 0) decline();
  return floor_each(*timestamps(call), kBigint,
                    Buckets({.width = width}, ordinary(call.integer(1))));
}

ColumnPtr zone_offset(const Call& call) {
  const std::vector<ZonePeriod> periods = periods_from_bytes(call.bytes(1));
  return change_each(*timestamps(call), kBigint,
                     [&](int64_t time) { return period_at(periods, time)->offset; });
}

Kernel shift(Type result, int sign) {
  return [=](const Call& call) {
    const ColumnPtr times = timestamps(call);
    const ColumnPtr offsets = call.of_kind(1, Kind::Int64);
    return compute(result, valid_in_both(*times, *offsets), [&](size_t row) {
      return ordinary(load<int64_t>(times->data(), row)) +
             (sign * ordinary(load<int64_t>(offsets->data(), row)));
    });
  };
}

Kernel from_micros(Type result) {
  return [=](const Call& call) {
    return change_each(*call.of_kind(0, Kind::Int64), result, [](int64_t time) { return time; });
  };
}

}  // namespace

void add_times(Kernels& kernels) {
  const std::initializer_list<std::pair<const char*, TimeGrid>> units{
      {"second", {.width = kMicrosPerSecond}},
      {"minute", {.width = 60 * kMicrosPerSecond}},
      {"hour", {.width = 3600 * kMicrosPerSecond}},
      {"day", {.width = kMicrosPerDay}},
      {"week", {.width = 7 * kMicrosPerDay, .shift = 2 * kMicrosPerDay}},  // 3 January was a Monday
      {"month", {.months = 1}},
      {"quarter", {.months = 3}},
      {"year", {.months = 12}}};
  for (const auto& [unit, grid] : units)
    kernels.emplace(fmt("date_trunc('{}', $0)", unit), truncation(grid));
  kernels.insert({
      {"tarn_bucket($*)", time_bucket(Kind::Timestamp)},
      {"tarn_bucket_tz($*)", time_bucket(Kind::TimestampTz)},
      {ir::kDateBin, date_bin},
      {"tarn_zone_offset(epoch_us($0), $1)", zone_offset},
      {"make_timestamp(epoch_us($0) + $1)", shift(kTimestamp, 1)},
      {"make_timestamptz(epoch_us($0) + $1)", shift(kTimestampTz, 1)},
      {"make_timestamptz(epoch_us($0) - $1)", shift(kTimestampTz, -1)},
      {"make_timestamp($0)", from_micros(kTimestamp)},
      {"make_timestamptz($0)", from_micros(kTimestampTz)},
  });
}

}  // namespace tarn::direct
