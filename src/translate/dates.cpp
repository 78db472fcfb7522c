#include "translate/dates.h"

#include "base/text.h"
#include "pg/guard.h"
#include "translate/allow_list.h"
#include "translate/decimals.h"
#include "translate/integers.h"

namespace tarn::translate {
namespace {

constexpr Bounds kSafeShift{-1e6, 1e6};  // keeps those within PostgreSQL's range

Value ordinary(Context& context, const Value& value) {
  return require_within(context, value, kOrdinaryDays);
}

Bounds widened(Bounds bounds, double days) { return {bounds.low - days, bounds.high + days}; }

Value shifted_to_instant(const Value& local, ir::Expr offset) {
  return computed(TIMESTAMPTZOID,
                  ir::call("make_timestamptz(epoch_us($0) - $1)", {local.sql, std::move(offset)}),
                  widened(local.bounds, 1));
}

Value to_instant(Context& context, const Value& value, const Zone& zone = {}) {
  if (value.type().is(Kind::TimestampTz)) return value;
  const Value local = to_local(context, value);
  return shifted_to_instant(local, zone.offset_at_local_time(local));
}

Value to_date(const Call& call) {
  const Value local = to_local(call.context, call[0]);
  return computed(DATEOID, cast(local.sql, {Kind::Date}), widened(local.bounds, 1));
}

// A constant in the type of the column that it is compared with, so that the column stays bare for
// pruning. Nothing where that is not simply the same moment.
std::optional<Value> constant_as(const Value& value, const Codec& codec) {
  if (value.is_null()) return constant(codec, std::nullopt);
  if (!value.constant || !value.bounds.is_within(kOrdinaryDays) ||
      value.type().is(Kind::TimestampTz)) {
    return std::nullopt;
  }
  const Int128 micros =
      std::get<Int128>(*value.constant) * (value.type().is(Kind::Date) ? kMicrosPerDay : 1);
  if (codec.type.is(Kind::Timestamp)) return constant(codec, micros);
  if (codec.type.is(Kind::Date)) {
    if (micros % kMicrosPerDay != 0) return std::nullopt;
    return constant(codec, micros / kMicrosPerDay);
  }
  const Datum local = Int64GetDatum(static_cast<int64>(micros) - kEpochShiftMicros);
  return constant(TIMESTAMPTZOID,
                  {pg::call([&] { return DirectFunctionCall1(timestamp_timestamptz, local); })});
}

Rule shift_date(const char* pattern, Bounds (*combine)(Bounds, Bounds)) {
  return [=](const Call& call) {
    const Value date = ordinary(call.context, call[0]);
    const Value days = require_within(call.context, call[1], kSafeShift);
    return computed(DATEOID, ir::call(pattern, {date.sql, days.sql}),
                    combine(date.bounds, days.bounds));
  };
}

Value days_between(const Call& call) {
  const Value a = ordinary(call.context, call[0]);
  const Value b = ordinary(call.context, call[1]);
  return computed(INT4OID, ir::call("CAST(subtract($0, $1) AS INTEGER)", {a.sql, b.sql}),
                  bounds_of_difference(a.bounds, b.bounds));
}

// As in PostgreSQL, months, days and time are added in turn: the first two in local time.
Rule add_interval(int sign) {
  return [=](const Call& call) {
    const auto parts = load<IntervalParts>(constant_text(call[1], "an interval").data());
    const bool has_zone = call[0].type().is(Kind::TimestampTz);
    Value result = has_zone ? ordinary(call.context, call[0]) : to_local(call.context, call[0]);
    const auto step = [&](const Value& from, const char* pattern, int64_t count, double days) {
      if (!kSafeShift.contains(3 * std::abs(static_cast<double>(count)) * days)) {
        refuse("a very long interval");
      }
      Value moved = from.with(ir::call(pattern, {from.sql, integer(sign * count, Kind::Int64)}));
      moved.bounds = widened(from.bounds, std::abs(static_cast<double>(count)) * days);
      return moved;
    };
    const auto calendar_step = [&](const char* pattern, int64_t count, double days) {
      if (count == 0) return;
      result = step(has_zone ? to_local(call.context, result) : result, pattern, count, days);
      if (has_zone) result = to_instant(call.context, result);
    };
    calendar_step("add($0, to_months(CAST($1 AS INTEGER)))", parts.months, 31);
    calendar_step("add($0, to_days(CAST($1 AS INTEGER)))", parts.days, 1);
    if (parts.micros == 0) return result;
    return step(
        result,
        has_zone ? "make_timestamptz(epoch_us($0) + $1)" : "make_timestamp(epoch_us($0) + $1)",
        parts.micros, 1.0 / kMicrosPerDay);
  };
}

std::string unit_of(const Call& call) {
  return ascii_lower(constant_text(call[0], "a unit of time"));
}

Zone zone_of(const Value& name) { return Zone::named(constant_text(name, "a time zone")); }

Value at_time_zone(const Call& call) {
  const Zone zone = zone_of(call[0]);
  return call.result_type == TIMESTAMPOID ? to_local(call.context, call[1], zone)
                                          : to_instant(call.context, call[1], zone);
}

Value date_bin(const Call& call) {
  const auto stride = load<IntervalParts>(constant_text(call[0], "a stride").data());
  const Int128 micros = (Int128{stride.days} * kMicrosPerDay) + stride.micros;
  const double days = static_cast<double>(micros) / kMicrosPerDay;
  if (stride.months != 0 || stride.days < 0 || stride.micros < 0 || micros == 0 ||
      !kSafeShift.contains(days))
    refuse("this stride of date_bin");
  const Value time = ordinary(call.context, call[1]);
  const ir::Expr start =
      ir::call(ir::kDateBin, {time.sql, ordinary(call.context, call[2]).sql,
                              integer(static_cast<int64_t>(micros), Kind::Int64)});
  return computed(
      call.result_type,
      ir::call(call.result_type == TIMESTAMPOID ? "make_timestamp($0)" : "make_timestamptz($0)",
               {start}),
      {time.bounds.low - days, time.bounds.high});
}

Value time_of_day(const Call& call) {
  return computed(TIMEOID, cast(to_local(call.context, call[0]).sql, {Kind::Time}));
}

Value truncate(const Call& call) {
  static const std::map<std::string, double> kDaysIn{{"second", 0},   {"minute", 0}, {"hour", 0},
                                                     {"day", 1},      {"week", 7},   {"month", 31},
                                                     {"quarter", 92}, {"year", 366}};
  const auto unit = kDaysIn.find(unit_of(call));
  if (unit == kDaysIn.end()) refuse("this unit of date_trunc");
  const Zone zone = call.arguments.size() > 2 ? zone_of(call[2]) : Zone();
  const Value local = to_local(call.context, call[1], zone);
  Value result = local.with(
      cast(ir::call(fmt("date_trunc('{}', $0)", unit->first), {local.sql}), {Kind::Timestamp}));
  result.bounds.low -= unit->second + 1;
  if (call.result_type == TIMESTAMPOID) return result;
  // Below a day, PostgreSQL keeps the offset that the value had.
  if (unit->second > 0) return to_instant(call.context, result, zone);
  return shifted_to_instant(result, zone.offset_at_instant(ordinary(call.context, call[1])));
}

// A whole number, and the power of ten to divide it by.
std::pair<Value, int> field_of(const Call& call) {
  static const std::set<std::string> kOfDate{"year", "quarter", "month",  "week",   "day",
                                             "dow",  "doy",     "isodow", "isoyear"};
  const std::string unit = unit_of(call);
  const bool has_time = !call[1].type().is(Kind::Date);
  const auto field = [&](const std::string& pattern, const Value& of, Bounds bounds) {
    return computed(INT8OID, cast(ir::call(pattern, {of.sql}), {Kind::Int64}), bounds);
  };
  if (kOfDate.contains(unit) || (has_time && (unit == "hour" || unit == "minute"))) {
    const Value of = has_time ? to_local(call.context, call[1]) : ordinary(call.context, call[1]);
    return {field(fmt("date_part('{}', $0)", unit), of, {0, 20'000}), 0};
  }
  if (has_time && unit == "second") {
    return {field("microsecond($0)", to_local(call.context, call[1]), {0, 6e7}), 6};
  }
  if (has_time && unit == "epoch") {
    return {field("epoch_us($0)", ordinary(call.context, call[1]), {-3e17, 3e17}), 6};
  }
  if (unit == "epoch") {
    return {field("divide(epoch_us($0), 1000000)", ordinary(call.context, call[1]), {-3e11, 3e11}),
            0};
  }
  refuse("this field of extract");
}

Value extract(const Call& call) {
  const auto [field, scale] = field_of(call);
  return with_point(field, scale);
}

Value date_part(const Call& call) {
  const auto [field, scale] = field_of(call);
  if (scale != 0 && unit_of(call) != "epoch") refuse("a fractional field of date_part");
  Value result = computed(FLOAT8OID, cast(field.sql, {Kind::Float64}));
  if (scale != 0) result.sql = ir::call("($0 / 1e6)", {result.sql});
  result.can_be_negative_zero = false;
  return result;
}

}  // namespace

Value to_local(Context& context, const Value& value, const Zone& zone) {
  Value safe = ordinary(context, value);
  if (safe.type().is(Kind::Timestamp)) return safe;
  if (safe.type().is(Kind::Date)) {
    return computed(TIMESTAMPOID, cast(safe.sql, {Kind::Timestamp}), safe.bounds);
  }
  return computed(
      TIMESTAMPOID,
      ir::call("make_timestamp(epoch_us($0) + $1)", {safe.sql, zone.offset_at_instant(safe)}),
      widened(safe.bounds, 1));
}

void unify_instants(Context& context, std::span<Value> values) {
  const auto column = std::ranges::find_if_not(values, &Value::is_constant);
  const Codec codec = (column != values.end() ? *column : values.front()).codec;
  const auto has_that_type = [&](const Value& value) { return value.type() == codec.type; };
  for (Value& value : values) {
    if (!has_that_type(value)) value = constant_as(value, codec).value_or(value);
  }
  if (std::ranges::all_of(values, has_that_type)) return;
  const bool has_zone = std::ranges::contains(values, Type{Kind::TimestampTz}, &Value::type);
  for (Value& value : values) {
    if (has_zone) {
      value = to_instant(context, value);
    } else if (value.type().is(Kind::Date)) {
      value = to_local(context, value);
    }
  }
}

void allow_date_functions(AllowList& list) {
  list.add({F_DATE_TIMESTAMP, F_DATE_TIMESTAMPTZ}, to_date);
  list.add({F_TIMESTAMP_DATE, F_TIMESTAMP_TIMESTAMPTZ},
           [](const Call& call) { return to_local(call.context, call[0]); });
  list.add({F_TIMESTAMPTZ_DATE, F_TIMESTAMPTZ_TIMESTAMP},
           [](const Call& call) { return to_instant(call.context, call[0]); });
  list.add({F_DATE_PLI}, shift_date("add($0, $1)", bounds_of_sum));
  list.add({F_DATE_MII}, shift_date("subtract($0, $1)", bounds_of_difference));
  list.add({F_DATE_MI}, days_between);
  list.add({F_DATE_PL_INTERVAL, F_TIMESTAMP_PL_INTERVAL, F_TIMESTAMPTZ_PL_INTERVAL},
           add_interval(1));
  list.add({F_DATE_MI_INTERVAL, F_TIMESTAMP_MI_INTERVAL, F_TIMESTAMPTZ_MI_INTERVAL},
           add_interval(-1));
  list.add({F_DATE_TRUNC_TEXT_TIMESTAMP, F_DATE_TRUNC_TEXT_TIMESTAMPTZ,
            F_DATE_TRUNC_TEXT_TIMESTAMPTZ_TEXT},
           truncate);
  list.add({F_TIMEZONE_TEXT_TIMESTAMP, F_TIMEZONE_TEXT_TIMESTAMPTZ}, at_time_zone);
  list.add({F_DATE_BIN_INTERVAL_TIMESTAMP_TIMESTAMP, F_DATE_BIN_INTERVAL_TIMESTAMPTZ_TIMESTAMPTZ},
           date_bin);
  list.add({F_TIME_TIMESTAMP, F_TIME_TIMESTAMPTZ}, time_of_day);
  list.add({F_EXTRACT_TEXT_DATE, F_EXTRACT_TEXT_TIMESTAMP, F_EXTRACT_TEXT_TIMESTAMPTZ}, extract);
  list.add({F_DATE_PART_TEXT_TIMESTAMP, F_DATE_PART_TEXT_TIMESTAMPTZ}, date_part);
}

}  // namespace tarn::translate
