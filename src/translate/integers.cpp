// Operators go by their function names. The engine rewrites `i + 1 > 2` as `i > 1`, which would
// lose an overflow that PostgreSQL reports; it leaves add(i, 1) alone.
#include "translate/integers.h"

#include "translate/allow_list.h"

namespace tarn::translate {
namespace {

bool can_overflow(Bounds bounds, Type type) {
  return bounds.magnitude() >= std::ldexp(1 - 1e-9, (8 * static_cast<int>(type.width())) - 1);
}

Value result_of(Context& context, Oid type, ir::Expr sql, Bounds bounds) {
  Value result = computed(type, std::move(sql), bounds);
  context.can_fail |= can_overflow(bounds, result.type());
  return result;
}

Value operate(const Call& call, const char* pattern, Bounds bounds) {
  std::vector<ir::Expr> operands;
  for (const Value& argument : call.arguments) {
    operands.push_back(cast_integer(call.context, argument, call.result_type).sql);
  }
  return result_of(call.context, call.result_type, ir::call(pattern, std::move(operands)), bounds);
}

Rule arithmetic(const char* pattern, Bounds (*combine)(Bounds, Bounds)) {
  return [=](const Call& call) {
    return operate(call, pattern, combine(call[0].bounds, call[1].bounds));
  };
}

Bounds either_sign(const Value& value) {
  return {-value.bounds.magnitude(), value.bounds.magnitude()};
}

Rule sign_change(const char* pattern) {
  return [=](const Call& call) { return operate(call, pattern, either_sign(call[0])); };
}

// The engine's result for a zero divisor is NULL.
Rule division(const char* pattern) {
  return [=](Call call) {
    Value& divisor = call.arguments[1];
    if (divisor.bounds.contains(0)) {
      divisor = divisor.with(call.context.guard(ir::call("($0 = 0)", {divisor.sql}), divisor.sql));
    }
    // Only the smallest integer over -1 overflows.
    const bool could_fail = call.context.can_fail;
    Value result = operate(call, pattern, either_sign(call[0]));
    if (!divisor.bounds.contains(-1)) call.context.can_fail = could_fail;
    return result;
  };
}

Rule bitwise(const char* pattern) {
  return [=](const Call& call) {
    return computed(call.result_type, ir::call(pattern, {call[0].sql, call[1].sql}));
  };
}

}  // namespace

Bounds bounds_of_sum(Bounds a, Bounds b) { return {a.low + b.low, a.high + b.high}; }
Bounds bounds_of_difference(Bounds a, Bounds b) { return {a.low - b.high, a.high - b.low}; }

Bounds bounds_of_product(Bounds a, Bounds b) {
  if (std::isinf(a.magnitude()) || std::isinf(b.magnitude())) return {};
  const auto [low, high] =
      std::minmax({a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high});
  return {low, high};
}

Value cast_integer(Context& context, const Value& value, Oid type) {
  const Codec codec = Codec::of(type, -1);
  if (value.type() == codec.type) return value;
  if (can_overflow(value.bounds, codec.type)) {
    return result_of(context, type, checked_cast(value.sql, codec.type), value.bounds);
  }
  Value result = computed(type, cast(value.sql, codec.type), value.bounds);
  if (value.type().is_integer()) result.origin = value.origin;
  return result;
}

void allow_integer_functions(AllowList& list) {
#define TARN_ALL_WIDTHS(OPERATION)                             \
  {F_INT2##OPERATION,  F_INT4##OPERATION,  F_INT8##OPERATION,  \
   F_INT24##OPERATION, F_INT28##OPERATION, F_INT42##OPERATION, \
   F_INT48##OPERATION, F_INT82##OPERATION, F_INT84##OPERATION}
  list.add(TARN_ALL_WIDTHS(PL), arithmetic("add($0, $1)", bounds_of_sum));
  list.add(TARN_ALL_WIDTHS(MI), arithmetic("subtract($0, $1)", bounds_of_difference));
  list.add(TARN_ALL_WIDTHS(MUL), arithmetic("multiply($0, $1)", bounds_of_product));
  list.add(TARN_ALL_WIDTHS(DIV), division("divide($0, $1)"));
#undef TARN_ALL_WIDTHS
  list.add({F_INT2MOD, F_INT4MOD, F_INT8MOD, F_MOD_INT2_INT2, F_MOD_INT4_INT4, F_MOD_INT8_INT8},
           division("mod($0, $1)"));
  list.add({F_INT2UM, F_INT4UM, F_INT8UM}, sign_change("subtract($0)"));
  list.add({F_INT2ABS, F_INT4ABS, F_INT8ABS, F_ABS_INT2, F_ABS_INT4, F_ABS_INT8},
           sign_change("abs($0)"));
  list.add({F_INT2AND, F_INT4AND, F_INT8AND}, bitwise("($0 & $1)"));
  list.add({F_INT2OR, F_INT4OR, F_INT8OR}, bitwise("($0 | $1)"));
  list.add({F_INT2XOR, F_INT4XOR, F_INT8XOR}, bitwise("xor($0, $1)"));
  list.add({F_INT2_INT4, F_INT2_INT8, F_INT4_INT2, F_INT4_INT8, F_INT8_INT2, F_INT8_INT4},
           [](const Call& call) { return cast_integer(call.context, call[0], call.result_type); });
  list.add({F_INT4_BOOL}, [](const Call& call) {
    return computed(INT4OID, cast(call[0].sql, {Kind::Int32}), {0, 1});
  });
}

}  // namespace tarn::translate
