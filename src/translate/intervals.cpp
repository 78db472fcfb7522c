#include "translate/intervals.h"

#include "translate/allow_list.h"
#include "translate/comparisons.h"
#include "translate/dates.h"
#include "translate/decimals.h"

namespace tarn::translate {
namespace {

ir::Expr interval_part(const Value& interval, const char* part) {
  return ir::call(fmt("CAST(struct_extract($0, '{}') AS BIGINT)", part), {interval.sql});
}

Value interval_of(ir::Expr months, ir::Expr days, ir::Expr micros) {
  return computed(
      INTERVALOID,
      ir::call("(CASE WHEN $2 IS NOT NULL THEN struct_pack(months := CAST($0 AS INTEGER), "
               "days := CAST($1 AS INTEGER), micros := CAST($2 AS BIGINT)) END)",
               {std::move(months), std::move(days), std::move(micros)}));
}

// The infinities have the extreme months.
Value finite_interval(Context& context, const Value& interval) {
  return interval.with(context.guard(
      ir::call("(abs($0) > 1200000)", {interval_part(interval, "months")}), interval.sql));
}

// Whole days of 24 hours go into the days.
Value time_between(const Call& call) {
  const Value a = require_within(call.context, call[0], kOrdinaryDays);
  const Value b = require_within(call.context, call[1], kOrdinaryDays);
  const ir::Expr micros = ir::call("subtract(epoch_us($0), epoch_us($1))", {a.sql, b.sql});
  const ir::Expr day = integer(kMicrosPerDay, Kind::Int64);
  return interval_of(integer(0), ir::call("divide($0, $1)", {micros, day}),
                     ir::call("mod($0, $1)", {micros, day}));
}

Rule compare_intervals(Comparison comparison) {
  return [=](const Call& call) {
    return boolean(ir::call(fmt("($0 {} $1)", symbol_of(comparison)),
                            {length_of_interval(call[0]), length_of_interval(call[1])}));
  };
}

Value extract_from_interval(const Call& call) {
  const std::string unit = ascii_lower(constant_text(call[0], "a unit of time"));
  const Value of = finite_interval(call.context, call[1]);
  const ir::Expr days = interval_part(of, "days");
  const ir::Expr micros = interval_part(call[1], "micros");
  if (unit == "day") return to_decimal(computed(INT8OID, days, {-3e9, 3e9}));
  if (unit == "hour") {
    return to_decimal(computed(
        INT8OID, ir::call("divide($0, 3600000000)", {interval_part(of, "micros")}), {-3e9, 3e9}));
  }
  if (unit != "epoch") refuse("this field of an interval");
  // In quarter days, since a year counts as 365.25 days. The engine fails on overflow.
  const ir::Expr total =
      ir::call("add(multiply(divide($0, 12) * 1461 + mod($0, 12) * 120 + $1 * 4, 21600000000), $2)",
               {interval_part(call[1], "months"), days, micros});
  return with_point(computed(INT8OID, total), 6);
}

// PostgreSQL fails when a part overflows on the way, which takes terms that are this large.
Value sum_of_intervals(const AggregateCall& call) {
  if (call.is_distinct) refuse("DISTINCT over intervals");
  const auto sum = [&](const char* part, const char* limit) {
    const ir::Expr terms = interval_part(call[0], part);
    const ir::Expr size = call.apply("sum", ir::call("abs($0)", {terms}));
    return call.context.guard(ir::call(fmt("($0 > {})", limit), {size}), call.apply("sum", terms));
  };
  return interval_of(sum("months", "2e9"), sum("days", "2e9"), sum("micros", "9e18"));
}

}  // namespace

ir::Expr length_of_interval(const Value& interval) {
  return ir::call("(CAST($0 * 30 + $1 AS HUGEINT) * 86400000000 + $2)",
                  {interval_part(interval, "months"), interval_part(interval, "days"),
                   interval_part(interval, "micros")});
}

void allow_interval_functions(AllowList& list) {
  list.add({F_TIMESTAMP_MI, F_TIMESTAMPTZ_MI}, time_between);
  // Not among the comparisons, since equal intervals can differ and so cannot be grouped.
  for (uint8_t i = 0; const Oid oid : {F_INTERVAL_LT, F_INTERVAL_LE, F_INTERVAL_EQ, F_INTERVAL_GE,
                                       F_INTERVAL_GT, F_INTERVAL_NE}) {
    list.add({oid}, compare_intervals(static_cast<Comparison>(i++)));
  }
  list.add({F_EXTRACT_TEXT_INTERVAL}, extract_from_interval);
  list.add_aggregates({F_SUM_INTERVAL}, sum_of_intervals);
}

}  // namespace tarn::translate
