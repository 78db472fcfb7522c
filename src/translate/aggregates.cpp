#include "translate/allow_list.h"
#include "translate/collations.h"
#include "translate/comparisons.h"
#include "translate/decimals.h"
#include "translate/integers.h"

namespace tarn::translate {
namespace {

Value count(const AggregateCall& call) {
  const ir::Expr counted = call.arguments.empty() ? ir::call("*") : call[0].sql;
  return computed(INT8OID, call.apply("count", counted), kRowCounts);
}

Value exact_sum(const AggregateCall& call) {
  const Value terms = call[0].type().is_integer() ? call[0] : to_decimal(call[0]);
  const Type type{Kind::Decimal, kMaxDigits, terms.type().scale};
  Value sum = decimal(cast(call.apply("sum", terms.sql), type), type,
                      bounds_of_product(terms.bounds, kRowCounts));
  const auto limit = static_cast<double>(kPowersOfTen[kMaxDigits - type.scale]) / 2;
  sum = require_within(call.context, sum, {-limit, limit});
  if (terms.shown_scale) {
    if (call.is_distinct) refuse("DISTINCT over numerics of different scales");
    sum.shown_scale = call.apply(
        "max", ir::call("(CASE WHEN $0 IS NOT NULL THEN $1 END)", {terms.sql, terms.shown_scale}));
  }
  return sum;
}

Value small_sum(const AggregateCall& call) {
  const Value sum = exact_sum(call);
  return cast_integer(call.context, sum, INT8OID);
}

Value exact_average(const AggregateCall& call) {
  Value sum = exact_sum(call);
  sum.bounds =
      (call[0].type().is_integer() ? call[0] : to_decimal(call[0])).bounds;  // as the result's
  return divide_decimals(call.context, sum, count(call));
}

// Whether the engine's result could have the other sign than PostgreSQL's zero.
ir::Expr is_doubtful_zero(const AggregateCall& call, const ir::Expr& result, const char* pattern) {
  if (!call[0].can_be_negative_zero) return ir::call("false");
  if (call.is_distinct) refuse("DISTINCT over floats that can be -0");
  return ir::call("($0 = 0 AND $1)",
                  {result, call.apply("bool_or", ir::call(pattern, {call[0].sql}))});
}

constexpr const char* kIsNegativeZero = "($0 = 0 AND signbit($0))";

Value float_sum(const AggregateCall& call) {
  const ir::Expr sum = call.apply("sum", call[0].sql);
  const ir::Expr is_bad =
      ir::call("(NOT isfinite($0) OR $1)", {sum, is_doubtful_zero(call, sum, kIsNegativeZero)});
  return computed(FLOAT8OID, call.context.guard(is_bad, sum));
}

// PostgreSQL also sums squares, and reports their overflow.
Value float_average(const AggregateCall& call) {
  const ir::Expr terms = cast(call[0].sql, {Kind::Float64});
  const ir::Expr mean =
      ir::call("($0 / CAST($1 AS DOUBLE))", {call.apply("sum", terms), count(call).sql});
  if (call[0].bounds.magnitude() < 1e139) return computed(FLOAT8OID, mean);
  const ir::Expr is_huge =
      ir::call("($0 > 1e140)", {call.apply("max", ir::call("abs($0)", {terms}))});
  return computed(FLOAT8OID, call.context.guard(is_huge, mean));
}

AggregateRule extreme(const char* function) {
  return [=](const AggregateCall& call) {
    if (is_linguistic(call[0], call.collation)) {
      const ir::Expr arguments =
          ir::call("tarn_copy_text($0), $1", {call[0].sql, collation_order(call.collation)});
      return call[0].with(call.apply(fmt("tarn_{}_text", function), arguments));
    }
    const Value of = comparable(call.context, Comparison::Less, call.collation, call[0]);
    Value result = of.with(call.apply(function, of.sql));
    if (of.can_be_negative_zero) {
      result.sql =
          call.context.guard(is_doubtful_zero(call, result.sql, kIsNegativeZero), result.sql);
    }
    if (!of.shown_scale) return result;
    if (call.is_distinct) refuse("DISTINCT over numerics of different scales");
    // The least and the greatest scale among the values that tie.
    const auto scale_of_winner = [&](const char* sign) {
      const ir::Expr ranked =
          ir::call(fmt("(CASE WHEN $0 IS NOT NULL THEN struct_pack(v := $0, s := {}$1) END)", sign),
                   {of.sql, of.shown_scale});
      return ir::call("abs(struct_extract($0, 's'))", {call.apply(function, ranked)});
    };
    const ir::Expr scale = scale_of_winner("");
    result.shown_scale =
        call.context.guard(ir::call("($0 <> $1)", {scale, scale_of_winner("0 - ")}), scale);
    return result;
  };
}

AggregateRule same(const char* function) {
  return [=](const AggregateCall& call) {
    return computed(call.result_type, call.apply(function, call[0].sql));
  };
}

}  // namespace

void allow_aggregates(AllowList& list) {
  list.add_aggregates({F_COUNT_, F_COUNT_ANY}, count);
  list.add_aggregates({F_SUM_INT2, F_SUM_INT4}, small_sum);
  list.add_aggregates({F_SUM_INT8, F_SUM_NUMERIC}, exact_sum);
  list.add_aggregates({F_SUM_FLOAT8}, float_sum);
  list.add_aggregates({F_AVG_INT2, F_AVG_INT4, F_AVG_INT8, F_AVG_NUMERIC}, exact_average);
  list.add_aggregates({F_AVG_FLOAT4, F_AVG_FLOAT8}, float_average);
#define TARN_ALL_TYPES(NAME)                                                                      \
  {NAME##_INT2, NAME##_INT4, NAME##_INT8,      NAME##_FLOAT4,      NAME##_FLOAT8, NAME##_NUMERIC, \
   NAME##_DATE, NAME##_TIME, NAME##_TIMESTAMP, NAME##_TIMESTAMPTZ, NAME##_TEXT,   NAME##_BPCHAR}
  list.add_aggregates(TARN_ALL_TYPES(F_MIN), extreme("min"));
  list.add_aggregates(TARN_ALL_TYPES(F_MAX), extreme("max"));
#undef TARN_ALL_TYPES
  list.add_aggregates({F_BOOL_AND, F_EVERY}, same("bool_and"));
  list.add_aggregates({F_BOOL_OR}, same("bool_or"));
  list.add_aggregates({F_BIT_AND_INT2, F_BIT_AND_INT4, F_BIT_AND_INT8}, same("bit_and"));
  list.add_aggregates({F_BIT_OR_INT2, F_BIT_OR_INT4, F_BIT_OR_INT8}, same("bit_or"));
}

}  // namespace tarn::translate
