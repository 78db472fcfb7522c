// Variance, standard deviation, covariance, correlation and regression.
#include "translate/allow_list.h"
#include "translate/decimals.h"

namespace tarn::translate {
namespace {

struct Spread {
  bool is_of_sample;
  bool is_root;
};

// (n Σx² − (Σx)²) / (n (n − 1)), in the steps that PostgreSQL takes, since they decide the scale.
Value exact_spread(const AggregateCall& call, Spread spread) {
  Context& context = call.context;
  const auto compute = [&](Oid function, const Value& a, const Value& b) {
    return call_function(function, {context, NUMERICOID, InvalidOid, {a, b}});
  };
  const auto total = [&](Oid function, const Value& terms) {
    AggregateCall other = call;
    other.arguments = {terms};
    return to_decimal(allow_list().aggregates.at(function)(other));
  };
  if (call[0].is_null()) return constant(NUMERICOID, {.isnull = true});
  const Value x = to_decimal(call[0]);
  const Value count = total(F_COUNT_ANY, x);
  const Value sum = total(F_SUM_NUMERIC, x);
  const Value squares = total(F_SUM_NUMERIC, compute(F_NUMERIC_MUL, x, x));
  const Value scatter = compute(F_NUMERIC_SUB, compute(F_NUMERIC_MUL, count, squares),
                                compute(F_NUMERIC_MUL, sum, sum));
  const Value one = constant(decimal_codec({Kind::Decimal, 1, 0}), Int128{1});
  Value pairs = compute(F_NUMERIC_MUL, count,
                        spread.is_of_sample ? compute(F_NUMERIC_SUB, count, one) : count);
  pairs.sql = ir::call("(CASE WHEN $0 <> 0 THEN $0 END)", {pairs.sql});

  const double width = x.bounds.high - x.bounds.low;
  Value result = divide_decimals(context, scatter, pairs, width * width);
  if (spread.is_root) result = root_of_decimal(result);
  result.shown_scale =
      ir::call("(CASE WHEN $0 = 0 THEN 0 ELSE $1 END)", {scatter.sql, result.shown_scale});
  return result;
}

Value float_spread(const AggregateCall& call, Spread spread) {
  call.context.can_fail = true;
  const ir::Expr x = cast(call[0].sql, {Kind::Float64});
  const ir::Expr squares = call.apply("tarn_squares", ir::call("tarn_copy_double($0)", {x}));
  const ir::Expr variance =
      ir::call(fmt("($0 / CAST(nullif($1 - {}, 0) AS DOUBLE))", int{spread.is_of_sample}),
               {squares, call.apply("count", x)});
  return computed(FLOAT8OID, spread.is_root ? ir::call("sqrt($0)", {variance}) : variance);
}

AggregateRule spread_rule(Spread spread) {
  return [=](const AggregateCall& call) {
    if (call.is_distinct) refuse("DISTINCT in a statistical aggregate");
    return call.result_type == FLOAT8OID ? float_spread(call, spread) : exact_spread(call, spread);
  };
}

// Over the pairs (y, x) that have both: $0 is their count, $1 to $3 are Sxx, Syy and Sxy, and $4
// and $5 the sums of x and y. PostgreSQL reports an overflow in any of those.
AggregateRule regression(const char* pattern) {
  return [=](const AggregateCall& call) {
    if (call.is_distinct) refuse("DISTINCT in a statistical aggregate");
    const auto of = [&](const char* function, const char* arguments) {
      return call.apply(function, ir::call(arguments, {call[0].sql, call[1].sql}));
    };
    constexpr const char* kYAndX = "tarn_copy_double($0), tarn_copy_double($1)";
    constexpr const char* kXAndY = "tarn_copy_double($1), tarn_copy_double($0)";
    constexpr const char* kPairedX = "(CASE WHEN $0 IS NOT NULL THEN $1 END)";
    constexpr const char* kPairedY = "(CASE WHEN $1 IS NOT NULL THEN $0 END)";
    const std::vector parts{cast(of("count", kPairedX), {Kind::Float64}),
                            of("tarn_regr_sxx", kYAndX),
                            of("tarn_regr_sxx", kXAndY),
                            of("tarn_regr_sxy", kYAndX),
                            of("sum", kPairedX),
                            of("sum", kPairedY)};
    // PostgreSQL's releases differ in how they steer clear of overflow and underflow.
    const ir::Expr is_extreme = ir::call(
        "(greatest($1, $2, abs($3)) > 1e150 OR ($1 > 0 AND $1 < 1e-150) OR ($2 > 0 AND $2 < "
        "1e-150))",
        parts);
    return computed(FLOAT8OID, call.context.guard(is_extreme, ir::call(pattern, parts)));
  };
}

}  // namespace

void allow_statistics(AllowList& list) {
#define TARN_ALL_NUMBERS(NAME) \
  {NAME##_INT2, NAME##_INT4, NAME##_INT8, NAME##_NUMERIC, NAME##_FLOAT4, NAME##_FLOAT8}
  list.add_aggregates(TARN_ALL_NUMBERS(F_VAR_POP), spread_rule({false, false}));
  list.add_aggregates(TARN_ALL_NUMBERS(F_VAR_SAMP), spread_rule({true, false}));
  list.add_aggregates(TARN_ALL_NUMBERS(F_VARIANCE), spread_rule({true, false}));
  list.add_aggregates(TARN_ALL_NUMBERS(F_STDDEV_POP), spread_rule({false, true}));
  list.add_aggregates(TARN_ALL_NUMBERS(F_STDDEV_SAMP), spread_rule({true, true}));
  list.add_aggregates(TARN_ALL_NUMBERS(F_STDDEV), spread_rule({true, true}));
#undef TARN_ALL_NUMBERS
  list.add_aggregates({F_COVAR_POP}, regression("($3 / $0)"));
  list.add_aggregates({F_COVAR_SAMP}, regression("($3 / nullif($0 - 1, 0))"));
  list.add_aggregates({F_CORR}, regression("($3 / sqrt(nullif($1 * $2, 0)))"));
  list.add_aggregates({F_REGR_SLOPE}, regression("($3 / nullif($1, 0))"));
  list.add_aggregates({F_REGR_INTERCEPT}, regression("(($5 - $4 * $3 / nullif($1, 0)) / $0)"));
  list.add_aggregates(
      {F_REGR_R2},
      regression("(CASE WHEN $1 = 0 THEN NULL WHEN $2 = 0 THEN 1 ELSE $3 * $3 / ($1 * $2) END)"));
}

}  // namespace tarn::translate
