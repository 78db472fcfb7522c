#include "convert/bucketing.h"

extern "C" {
#include <utils/date.h>
#include <utils/datetime.h>
}

#include "convert/codec.h"
#include "pg/memory.h"
#include "pg/nodes.h"
#include "pg/scopes.h"

namespace tarn {
namespace {

constexpr int64_t kEpochShiftSeconds = kEpochShiftMicros / kMicrosPerSecond;

[[noreturn]] void fail(const char* message) {
  throw Error(sqlstate::kInvalidParameterValue, message);
}

int64_t require_in_range(std::optional<int64_t> time) {
  if (time && IS_VALID_TIMESTAMP(*time)) return *time;
  throw Error(sqlstate::kDatetimeOverflow, "timestamp out of range");
}

int64_t fixed_length(const Interval& interval) {
  const Int128 micros = (Int128{interval.day} * kMicrosPerDay) + interval.time;
  if (INTERVAL_NOT_FINITE(&interval)) fail("an interval of a bucket must be finite");
  if (magnitude(micros) > INT64_MAX / 2)
    throw Error(sqlstate::kDatetimeOverflow, "interval out of range");
  return static_cast<int64_t>(micros);
}

// On the clock that the grid is on.
TimeGrid make_grid(const Interval& width, int64_t origin, const Interval& offset,
                   bool is_of_dates) {
  TimeGrid grid{.width = fixed_length(width), .shift = fixed_length(offset), .months = width.month};
  if (grid.months != 0 && (width.day != 0 || width.time != 0))
    fail("the width of a bucket cannot mix months with days or time");
  if (grid.months < 0 || (grid.months == 0 && grid.width <= 0))
    fail("the width of a bucket must be above zero");
  if (is_of_dates && (grid.width % kMicrosPerDay != 0 || grid.shift % kMicrosPerDay != 0)) {
    fail("buckets of dates must be whole days");
  }
  if (grid.months != 0) {
    grid.origin_month = static_cast<int32_t>((month_of(origin) + offset.month) % grid.months);
    return grid;
  }
  if (offset.month != 0) {
    const Interval months{.month = offset.month};
    origin = pg::call([&] {
      return DatumGetTimestamp(
          DirectFunctionCall2(timestamp_pl_interval, origin, IntervalPGetDatum(&months)));
    });
  }
  grid.shift = ((origin % grid.width) + (grid.shift % grid.width)) % grid.width;
  if (grid.shift < 0) grid.shift += grid.width;
  return grid;
}

// PostgreSQL resolves a bare third literal to the time zone, whatever it looks like.
bool starts_with_a_date(std::string_view text) {
  constexpr std::string_view kShape = "0000-00-00";
  return text.size() >= kShape.size() &&
         std::ranges::equal(kShape, text.substr(0, kShape.size()), [](char shape, char c) {
           return shape == '-' ? c == '-' : c >= '0' && c <= '9';
         });
}

TimestampTz parse_origin(std::string_view text) {
  const pg::Assignment in_utc(session_timezone, pg::call(pg_tzset, "GMT"));
  char* copy = pg::copy_string(text);
  return pg::call([&] {
    return DatumGetTimestampTz(DirectFunctionCall3(timestamptz_in, CStringGetDatum(copy), 0, -1));
  });
}

pg_tz* find_zone(std::string_view name) {
  static std::pair<std::string, pg_tz*> last;
  if (last.second == nullptr || last.first != name) {
    last = {std::string(name), pg::call(DecodeTimezoneNameToTz, pg::copy_string(name))};
  }
  return last.second;
}

std::vector<ZonePeriod> periods_between(pg_tz* zone, TimestampTz first, TimestampTz last) {
  std::vector<ZonePeriod> periods;
  for (pg_time_t time = (first / kMicrosPerSecond) + kEpochShiftSeconds - 1;;) {
    long before = 0;
    long after = 0;
    int is_dst = 0;
    pg_time_t next = 0;
    const int found = pg_next_dst_boundary(&time, &before, &is_dst, &next, &after, &is_dst, zone);
    if (found < 0) require_in_range(std::nullopt);
    if (periods.empty()) periods.push_back({first, before * kMicrosPerSecond});
    if (found == 0 || next - kEpochShiftSeconds > last / kMicrosPerSecond) return periods;
    periods.push_back({(next - kEpochShiftSeconds) * kMicrosPerSecond, after * kMicrosPerSecond});
    time = next;
  }
}

}  // namespace

std::optional<Bucketing> Bucketing::of(std::span<const Oid> types, const NullableDatum* arguments) {
  if (arguments[0].isnull || arguments[2].isnull) return std::nullopt;
  Bucketing bucketing;
  std::optional<TimestampTz> origin;
  Interval offset{};
  for (size_t i = 2; i < types.size(); ++i) {
    const Datum value = arguments[i].value;
    if (arguments[i].isnull) continue;
    if (types[i] == INTERVALOID) {
      offset = *DatumGetIntervalP(value);
    } else if (types[i] == DATEOID) {
      origin = pg::call(date2timestamp_opt_overflow, DatumGetDateADT(value), nullptr);
    } else if (types[i] != TEXTOID) {
      origin = DatumGetTimestampTz(value);
    } else if (starts_with_a_date(payload_of(value))) {
      origin = parse_origin(payload_of(value));
    } else {
      bucketing.zone = find_zone(payload_of(value));
    }
  }
  if (origin && TIMESTAMP_NOT_FINITE(*origin)) fail("the origin of buckets must be finite");
  if (origin && bucketing.zone != nullptr)
    *origin += periods_between(bucketing.zone, *origin, *origin).back().offset;
  bucketing.grid = make_grid(*DatumGetIntervalP(arguments[0].value), origin.value_or(0), offset,
                             types[1] == DATEOID);
  return bucketing;
}

std::vector<ZonePeriod> Bucketing::periods(TimestampTz first, TimestampTz last) const {
  if (zone == nullptr) return {{}};
  // No offset is as large as a day.
  const int64_t earliest = require_in_range(grid.floor(first - (2 * kMicrosPerDay)));
  return periods_between(zone, earliest - (2 * kMicrosPerDay), last);
}

TimestampTz Bucketing::floor(TimestampTz time) const {
  return require_in_range(zone == nullptr ? grid.floor(time)
                                          : floor_in_zone(grid, periods(time, time), time));
}

List* bucket_arguments(const Node* expression) {
  if (!pg::is_call_of(expression, "lakets", "time_bucket")) return NIL;
  const auto* call = pg::as<FuncExpr>(expression);
  List* arguments = pg::call([&] {
    HeapTuple function = SearchSysCache1(PROCOID, ObjectIdGetDatum(call->funcid));
    List* all = expand_function_arguments(call->args, false, call->funcresulttype, function);
    ReleaseSysCache(function);
    return all;
  });
  return pg::type_of(linitial(arguments)) == INTERVALOID ? arguments : NIL;
}

}  // namespace tarn
