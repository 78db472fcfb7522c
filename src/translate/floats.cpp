// real and double precision. Arithmetic on reals is done on doubles and rounded once more, which
// gives the same bits.
#include "translate/allow_list.h"
#include "translate/integers.h"

namespace tarn::translate {
namespace {

ir::Expr as_double(const Value& value) { return cast(value.sql, {Kind::Float64}); }

Value checked_result(const Call& call, ir::Expr sql) {
  call.context.can_fail = true;
  if (call.result_type == FLOAT4OID) sql = ir::call("tarn_to_real($0)", {std::move(sql)});
  return computed(call.result_type, std::move(sql));
}

Rule checked(const char* pattern) {
  return [=](const Call& call) {
    return checked_result(call,
                          ir::call(pattern, call.arguments | std::views::transform(as_double) |
                                                std::ranges::to<std::vector>()));
  };
}

Rule total(const char* pattern) {
  return [=](const Call& call) {
    return computed(call.result_type, ir::call(pattern, {call[0].sql}));
  };
}

Value widen(const Call& call) {
  Value result = computed(call.result_type, nullptr);
  result.sql = cast(call[0].sql, result.type());
  result.can_be_negative_zero = call[0].can_be_negative_zero;
  return result;
}

Value float_to_integer(const Call& call) {
  const Value rounded = computed(FLOAT8OID, ir::call("tarn_rint($0)", {as_double(call[0])}));
  return cast_integer(call.context, rounded, call.result_type);
}

}  // namespace

void allow_float_functions(AllowList& list) {
  list.add({F_FLOAT4PL, F_FLOAT8PL, F_FLOAT48PL, F_FLOAT84PL}, checked("tarn_add($*)"));
  list.add({F_FLOAT4MI, F_FLOAT8MI, F_FLOAT48MI, F_FLOAT84MI}, checked("tarn_subtract($*)"));
  list.add({F_FLOAT4MUL, F_FLOAT8MUL, F_FLOAT48MUL, F_FLOAT84MUL}, checked("tarn_multiply($*)"));
  list.add({F_FLOAT4DIV, F_FLOAT8DIV, F_FLOAT48DIV, F_FLOAT84DIV}, checked("tarn_divide($*)"));
  list.add({F_DSQRT, F_SQRT_FLOAT8}, checked("sqrt($0)"));
  list.add({F_DPOW, F_POW_FLOAT8_FLOAT8, F_POWER_FLOAT8_FLOAT8}, checked("tarn_power($*)"));
  list.add({F_LN_FLOAT8}, checked("tarn_ln($0)"));
  list.add({F_LOG_FLOAT8, F_LOG10_FLOAT8}, checked("tarn_log10($0)"));
  list.add({F_EXP_FLOAT8}, checked("tarn_exp($0)"));
  list.add({F_FLOAT4_FLOAT8}, checked("$0"));
  list.add({F_FLOAT4UM, F_FLOAT8UM}, total("subtract($0)"));
  list.add({F_FLOAT4ABS, F_FLOAT8ABS, F_ABS_FLOAT4, F_ABS_FLOAT8}, total("abs($0)"));
  list.add({F_ROUND_FLOAT8}, total("tarn_rint($0)"));
  list.add({F_CEIL_FLOAT8, F_CEILING_FLOAT8}, total("ceil($0)"));
  list.add({F_FLOOR_FLOAT8}, total("floor($0)"));
  list.add({F_TRUNC_FLOAT8}, total("trunc($0)"));
  list.add({F_FLOAT8_FLOAT4, F_FLOAT8_INT2, F_FLOAT8_INT4, F_FLOAT8_INT8, F_FLOAT4_INT2,
            F_FLOAT4_INT4, F_FLOAT4_INT8},
           widen);
  list.add(
      {F_INT2_FLOAT4, F_INT4_FLOAT4, F_INT8_FLOAT4, F_INT2_FLOAT8, F_INT4_FLOAT8, F_INT8_FLOAT8},
      float_to_integer);
}

}  // namespace tarn::translate
