// time_bucket and its kin.
#include "convert/bucketing.h"
#include "model/type.h"
#include "pg/call.h"

extern "C" {
#include <utils/date.h>
}

namespace tarn::timeseries {
namespace {

using pg::Call;

// Looked up once for each call site.
std::span<const Oid> argument_types(const Call& call) {
  FmgrInfo* function = call.info()->flinfo;
  if (function->fn_extra == nullptr) {
    const pg::SwitchContext for_the_site(function->fn_mcxt);
    int count = 0;
    pg::call(get_func_signature, function->fn_oid, reinterpret_cast<Oid**>(&function->fn_extra),
             &count);
  }
  return {static_cast<Oid*>(function->fn_extra), static_cast<size_t>(call.info()->nargs)};
}

Timestamp time_of(Datum value, Oid type) {
  return type == DATEOID ? pg::call(date2timestamp_opt_overflow, DatumGetDateADT(value), nullptr)
                         : DatumGetTimestamp(value);
}

Datum datum_of(Timestamp time, Oid type) {
  return type == DATEOID ? pg::call([&] { return DirectFunctionCall1(timestamp_date, time); })
                         : TimestampGetDatum(time);
}

Datum time_bucket(const Call& call) {
  const std::span<const Oid> types = argument_types(call);
  const NullableDatum* arguments = call.info()->args;
  const std::optional<Bucketing> bucketing =
      arguments[1].isnull ? std::nullopt : Bucketing::of(types, arguments);
  if (!bucketing) return call.null();
  const Timestamp time = time_of(arguments[1].value, types[1]);
  return TIMESTAMP_NOT_FINITE(time) ? arguments[1].value
                                    : datum_of(bucketing->floor(time), types[1]);
}

Datum integer_bucket(const Call& call) {
  // The Datum of an integer is the same at every width.
  const auto argument = [&](int index) { return Int128{DatumGetInt64(call.datum(index))}; };
  const Int128 width = argument(0);
  if (width <= 0) pg::fail_argument("the width of a bucket must be above zero");
  const Int128 start = argument(1) - ((((argument(1) - argument(2)) % width) + width) % width);
  const Oid type = argument_types(call)[0];
  if (start >= -(Int128{1} << ((8 * pg::call(get_typlen, type)) - 1)))
    return Int64GetDatum(static_cast<int64>(start));
  throw Error(sqlstate::kNumericValueOutOfRange,
              fmt("{} out of range", pg::call(format_type_be, type)));
}

void time_bucket_gapfill(const Call& call) {
  call.begin_rows();
  const NullableDatum* given = call.info()->args;
  if (given[1].isnull || given[2].isnull) return;
  // Those of the matching time_bucket, which has one time where this has two.
  std::vector<Oid> types{INTERVALOID, TIMESTAMPTZOID, TIMESTAMPTZOID};
  std::vector<NullableDatum> arguments{given[0], given[1], {}};
  if (call.info()->nargs > 3) {
    types.assign_range(argument_types(call));
    types.erase(types.begin() + 1);
    arguments = {given[0], given[1], given[3], given[4], given[5]};
  }
  const std::optional<Bucketing> bucketing = Bucketing::of(types, arguments.data());
  if (!bucketing) return;
  const TimestampTz start = DatumGetTimestampTz(given[1].value);
  const TimestampTz finish = DatumGetTimestampTz(given[2].value);
  if (TIMESTAMP_NOT_FINITE(start) || TIMESTAMP_NOT_FINITE(finish))
    pg::fail_argument("start and finish must be finite");
  // A stretch at a time, each from its end: only the boundary before a time is easy to find.
  const Int128 stretch = Int128{1024} * (bucketing->grid.width +
                                         (Int128{bucketing->grid.months} * 31 * kMicrosPerDay));
  for (Int128 from = start; from <= finish; from += stretch) {
    std::vector<TimestampTz> buckets;
    for (auto time = static_cast<TimestampTz>(std::min<Int128>(from + stretch - 1, finish));
         time >= from;) {
      time = buckets.emplace_back(bucketing->floor(time)) - 1;
    }
    if (from > start && buckets.back() < from) buckets.pop_back();
    for (const TimestampTz bucket : std::views::reverse(buckets))
      call.add_row({TimestampTzGetDatum(bucket)});
    pg::check_for_interrupts();
  }
}

// No time of the bucket that starts there is later.
Datum end_of_bucket(const Call& call) {
  constexpr int64_t kLongestClockChange = 26 * USECS_PER_HOUR;
  const Oid type = argument_types(call)[1];
  const Interval& width = *DatumGetIntervalP(call.datum(0));
  const Timestamp start = time_of(call.datum(1), type);
  if (TIMESTAMP_NOT_FINITE(start)) return call.datum(1);
  const bool starts_a_month =
      width.month > 0 && !call.flag(2) && start_of_month(month_of(start)) == start;
  Int128 end = starts_a_month ? start_of_month(month_of(start) + width.month).value_or(INT64_MAX)
                              : start + (Int128{width.month} * 31 * kMicrosPerDay);
  end += (Int128{width.day} * kMicrosPerDay) + width.time +
         (call.flag(2) ? kLongestClockChange : 0) - 1;
  return datum_of(
      end < END_TIMESTAMP ? static_cast<Timestamp>(std::max<Int128>(end, start)) : DT_NOEND, type);
}

Datum just_before(const Call& call) {
  const Oid type = argument_types(call)[0];
  const Timestamp time = time_of(call.datum(0), type);
  return TIMESTAMP_NOT_FINITE(time) || time == MIN_TIMESTAMP ? call.datum(0)
                                                             : datum_of(time - 1, type);
}

}  // namespace

TARN_SQL_FUNCTION(time_bucket)
TARN_SQL_FUNCTION(integer_bucket)
TARN_SQL_FUNCTION(time_bucket_gapfill)
TARN_SQL_FUNCTION(end_of_bucket)
TARN_SQL_FUNCTION(just_before)

}  // namespace tarn::timeseries
