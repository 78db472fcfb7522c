#include "translate/time_bucket.h"

#include "convert/bucketing.h"
#include "pg/nodes.h"
#include "translate/dates.h"
#include "translate/decimals.h"
#include "translate/integers.h"

namespace tarn::translate {
namespace {

constexpr double kLongestWidthInDays =
    400'000;  // keeps the buckets of ordinary days within the server's range
constexpr size_t kMostPeriods = 1000;

TimestampTz time_of(double days_since_1970) {
  return (static_cast<int64_t>(days_since_1970) - kEpochShiftDays) * kMicrosPerDay;
}

}  // namespace

Value time_bucket(Context& context, const List* arguments, const Value& time,
                  const std::function<std::optional<NullableDatum>(Node*)>& constant_of) try {
  std::vector<Oid> types;
  std::vector<NullableDatum> values;
  for (Node* argument : pg::items<Node>(arguments)) {
    const auto value = types.size() == 1 ? NullableDatum{} : constant_of(argument);
    if (!value) refuse("time_bucket with a width, origin or zone that varies");
    types.push_back(pg::type_of(argument));
    values.push_back(*value);
  }
  const std::optional<Bucketing> bucketing = Bucketing::of(types, values.data());
  if (!bucketing || time.is_null()) return constant(types[1], {.isnull = true});
  const TimeGrid& grid = bucketing->grid;
  const double width = (31.0 * grid.months) + (static_cast<double>(grid.width) / kMicrosPerDay);
  if (width > kLongestWidthInDays) refuse("very wide buckets");

  const Value ordinary = require_within(context, time, kOrdinaryDays);
  // The planner knows no bounds yet.
  const bool has_bounds = time.bounds.low <= time.bounds.high;
  const std::vector<ZonePeriod> periods =
      has_bounds
          ? bucketing->periods(time_of(ordinary.bounds.low - 2), time_of(ordinary.bounds.high + 2))
          : std::vector<ZonePeriod>(1);
  if (periods.size() > kMostPeriods) refuse("times that span too many changes of the time zone");
  const ir::Expr start =
      ir::call(types[1] == TIMESTAMPTZOID ? "tarn_bucket_tz($*)" : "tarn_bucket($*)",
               {types[1] == DATEOID ? cast(ordinary.sql, {Kind::Timestamp}) : ordinary.sql,
                ir::literal({Kind::Blob}, Buckets::to_bytes(grid, periods)),
                integer(kEpochShiftMicros, Kind::Int64)});
  return computed(types[1], types[1] == DATEOID ? cast(start, {Kind::Date}) : start,
                  {ordinary.bounds.low - width - 2, ordinary.bounds.high});
} catch (const Error& invalid) {  // PostgreSQL reports it, if it gets that far
  refuse(invalid.what());
}

Value integer_bucket(const Call& call) {
  const int64_t width = constant_integer(call[0], "the width of a bucket");
  if (width <= 0) refuse("a width that is not above zero");
  const Value& value = call[1];
  const ir::Expr start =
      ir::call("(CAST($0 AS HUGEINT) - ((CAST($0 AS HUGEINT) - $2) % $1 + $1) % $1)",
               {value.sql, call[0].sql, call[2].sql});
  const Type wide{Kind::Decimal, kMaxDigits, 0};
  return cast_integer(call.context,
                      decimal(cast(start, wide), wide,
                              {value.bounds.low - static_cast<double>(width), value.bounds.high}),
                      call.result_type);
}

}  // namespace tarn::translate
