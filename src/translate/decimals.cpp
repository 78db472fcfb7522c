#include "translate/decimals.h"

#include "translate/allow_list.h"
#include "translate/integers.h"

namespace tarn::translate {
namespace {

int digits_before_point(Bounds bounds) {
  constexpr double kMargin = 1 + 1e-9;
  const double size = bounds.magnitude() * kMargin;
  if (size < 1) return 0;
  return size < 1e100 ? static_cast<int>(std::log10(size)) + 1 : 100;
}

// The faster of the two widths that holds such values.
Type type_for(Context& context, Bounds bounds, int scale) {
  if (scale > kMaxDigits) refuse("a numeric with over 38 digits after the point");
  const int digits = digits_before_point(bounds) + scale;
  if (digits > kMaxDigits) context.can_fail = true;
  return {Kind::Decimal, digits <= kMaxNarrowDigits ? kMaxNarrowDigits : kMaxDigits, scale};
}

Value convert(const Value& value, Type type) {
  if (value.type() == type) return value;
  if (value.is_null()) return constant(decimal_codec(type), std::nullopt);
  Value result = decimal(cast(value.sql, type), type, value.bounds);
  if (value.constant) {
    const auto same = rescale({std::get<Int128>(*value.constant), value.type().scale}, type.scale);
    if (same && count_digits(*same) <= type.precision) result = constant(result.codec, *same);
  }
  if (type.scale == value.type().scale) result.origin = value.origin;
  if (value.shown_scale || type.scale != value.type().scale) {
    result.shown_scale = shown_scale_of(value);
  }
  return result;
}

// The engine keeps the result of two narrow operands narrow, so one must be widened beforehand.
Value operate(Context& context, const char* function, Value a, const Value& b,
              int natural_precision, int scale, Bounds bounds) {
  const Type needed = type_for(context, bounds, scale);
  int widest = std::max(a.type().precision, b.type().precision);
  if (needed.precision > kMaxNarrowDigits && widest <= kMaxNarrowDigits) {
    a = convert(a, {Kind::Decimal, kMaxDigits, a.type().scale});
    natural_precision = widest = kMaxDigits;
  }
  const bool stays_narrow = widest <= kMaxNarrowDigits && scale < kMaxNarrowDigits;
  const Type type{Kind::Decimal,
                  std::min(natural_precision, stays_narrow ? kMaxNarrowDigits : kMaxDigits), scale};
  return decimal(cast(ir::call(fmt("{}($0, $1)", function), {a.sql, b.sql}), type), type, bounds);
}

Rule sum_rule(const char* function, Bounds (*combine)(Bounds, Bounds)) {
  return [=](const Call& call) {
    const Value a = to_decimal(call[0]);
    const Value b = to_decimal(call[1]);
    const int scale = std::max(a.type().scale, b.type().scale);
    const int before_point =
        std::max(a.type().precision - a.type().scale, b.type().precision - b.type().scale);
    // The operands must fit too, at the result's scale.
    Value result = operate(call.context, function, a, b, before_point + scale + 1, scale,
                           combine(a.bounds, b.bounds).with(a.bounds).with(b.bounds));
    if (a.shown_scale || b.shown_scale) {
      result.shown_scale = ir::call("greatest($0, $1)", {shown_scale_of(a), shown_scale_of(b)});
    }
    return result;
  };
}

Value product(const Call& call) {
  const Value a = to_decimal(call[0]);
  const Value b = to_decimal(call[1]);
  Value result = operate(call.context, "multiply", a, b, a.type().precision + b.type().precision,
                         a.type().scale + b.type().scale, bounds_of_product(a.bounds, b.bounds));
  if (a.shown_scale || b.shown_scale) {
    result.shown_scale = ir::call("($0 + $1)", {shown_scale_of(a), shown_scale_of(b)});
  }
  return result;
}

Rule sign_rule(const char* pattern) {
  return [=](const Call& call) {
    const Value a = to_decimal(call[0]);
    Value result = a.with(ir::call(pattern, {a.sql}));
    result.bounds = {-a.bounds.magnitude(), a.bounds.magnitude()};
    return result;
  };
}

Value to_scale(Context& context, const Value& value, const std::string& pattern, int64_t scale) {
  if (scale < 0 || scale > kMaxDigits) refuse("rounding to a scale outside 0 to 38");
  const Value a = to_decimal(value);
  const Bounds bounds{a.bounds.low - 1, a.bounds.high + 1};
  const Type type = type_for(context, bounds, static_cast<int>(scale));
  return decimal(cast(scale < a.type().scale ? ir::call(pattern, {a.sql}) : a.sql, type), type,
                 bounds);
}

Value round_to(Context& context, const Value& value, int64_t scale) {
  return to_scale(context, value, fmt("round($0, {})", scale), scale);
}

Rule whole_rule(const char* pattern) {
  return [=](const Call& call) { return to_scale(call.context, call[0], pattern, 0); };
}

Value apply_typmod(const Call& call) {
  const auto typmod = static_cast<int32>(constant_integer(call[1], "a precision"));
  const Type type = Codec::of(NUMERICOID, typmod).type;
  if (!type.is(Kind::Decimal)) refuse("a cast to a numeric that is no decimal");
  const Value rounded = round_to(call.context, call[0], type.scale);
  if (digits_before_point(rounded.bounds) <= type.precision - type.scale)
    return convert(rounded, type);
  call.context.can_fail = true;
  return decimal(checked_cast(rounded.sql, type), type, rounded.bounds);
}

Value to_integer(const Call& call) {
  return cast_integer(call.context, round_to(call.context, call[0], 0), call.result_type);
}

// Exact while the digits and the power of ten are both exact as doubles.
Value to_double(const Call& call) {
  constexpr int kExactDigits = 15;
  const Value a = to_decimal(call[0]);
  if (a.type().scale > kExactDigits) refuse("a cast of a long numeric to double precision");
  const auto limit = static_cast<double>(kPowersOfTen[kExactDigits - a.type().scale]);
  const Value small = require_within(call.context, a, {-limit, limit});
  Value result = computed(FLOAT8OID, cast(small.sql, {Kind::Float64}));
  result.can_be_negative_zero = false;
  return result;
}

ir::Expr from_unscaled(ir::Expr digits, Type type) {
  return cast(ir::call("multiply($0, $1)", {std::move(digits), ir::literal(type, Int128{1})}),
              type);
}

}  // namespace

Codec decimal_codec(Type type) {
  return {.form = Codec::Form::Numeric, .type = type, .shape = {NUMERICOID}};
}

Value decimal(ir::Expr sql, Type type, Bounds bounds) {
  return {.sql = std::move(sql), .codec = decimal_codec(type), .bounds = bounds};
}

ir::Expr shown_scale_of(const Value& value) {
  return value.shown_scale ? value.shown_scale : integer(value.type().scale);
}

Value to_decimal(const Value& value) {
  if (value.type().is(Kind::Decimal)) return value;
  if (value.type().is_integer()) {
    const Type type{Kind::Decimal, std::max(digits_before_point(value.bounds), 1), 0};
    Value result = decimal(cast(value.sql, type), type, value.bounds);
    result.origin = value.origin;
    return result;
  }
  if (!value.digits) refuse("a numeric column with NaN or infinity");
  const Digits digits = *value.digits;
  const Type type{Kind::Decimal, std::max(digits.before_point + digits.max_scale, 1),
                  digits.max_scale};
  if (type.precision > kMaxDigits) refuse("a numeric column that needs over 38 digits");
  const auto limit = static_cast<double>(kPowersOfTen[digits.before_point]);
  Value result = decimal(cast(value.sql, type), type, {-limit, limit});
  if (digits.min_scale != digits.max_scale) {
    result.shown_scale = scale_of_text(value.sql);
  }
  return result;
}

Value with_point(const Value& whole, int scale) {
  Value digits = to_decimal(whole);
  if (scale == 0) return digits;
  const int precision = digits.type().precision;
  const Type type{Kind::Decimal, precision <= kMaxNarrowDigits ? kMaxNarrowDigits : kMaxDigits,
                  scale};
  const double size = whole.bounds.magnitude() / static_cast<double>(kPowersOfTen[scale]);
  const ir::Expr last_place = ir::literal({Kind::Decimal, scale, scale}, Int128{1});
  return decimal(cast(ir::call("multiply($0, $1)", {digits.sql, last_place}), type), type,
                 {-size, size});
}

ir::Expr scale_of_text(ir::Expr text) {
  return ir::call("CAST(strlen(split_part($0, '.', 2)) AS INTEGER)", {std::move(text)});
}

void unify_decimals(Context& context, std::span<Value> values) {
  Bounds bounds{0, 0};
  int scale = 0;
  for (Value& value : values) {
    value = to_decimal(value);
    bounds = bounds.with(value.bounds);
    scale = std::max(scale, value.type().scale);
  }
  // A column that stays in its own type can be filtered as it is read.
  const auto holds_all = [&](const Value& value) {
    return !value.is_constant && value.type().scale == scale &&
           value.type().precision >= digits_before_point(bounds) + scale;
  };
  const auto widest = std::ranges::find_if(values, holds_all);
  const Type type = widest != values.end() ? widest->type() : type_for(context, bounds, scale);
  for (Value& value : values) value = convert(value, type);
}

Value divide_decimals(Context& context, const Value& dividend, const Value& divisor,
                      double largest) {
  // PostgreSQL shows more digits the smaller a quotient is. This leaves room for those of all but
  // the smallest, and for a factor applied afterwards.
  constexpr int kLeastScale = 24;
  constexpr int kMostScale = 28;
  constexpr int kDigitsUsed = 34;
  const Value a = to_decimal(dividend);
  const Value b = to_decimal(divisor);
  const double size =
      std::min(largest, a.bounds.magnitude() * static_cast<double>(kPowersOfTen[b.type().scale]));
  const int scale =
      std::max({std::clamp(kDigitsUsed - digits_before_point({0, size}), kLeastScale, kMostScale),
                a.type().scale, b.type().scale});
  const Type type{Kind::Decimal, kMaxDigits, scale};

  context.can_fail = true;
  std::vector operands{a.sql, shown_scale_of(a), b.sql, shown_scale_of(b)};
  const ir::Expr shown = ir::call("tarn_quotient_scale($*)", operands);
  operands.push_back(integer(scale));
  Value result =
      decimal(from_unscaled(ir::call("tarn_quotient($*)", operands), type), type, {-size, size});
  result.shown_scale = shown;
  return result;
}

Value root_of_decimal(const Value& quotient) {
  Value root = quotient.with(from_unscaled(
      ir::call("tarn_root($*)", {quotient.sql, quotient.shown_scale}), quotient.type()));
  root.bounds = {0, std::sqrt(quotient.bounds.magnitude()) + 1};
  return root;
}

void allow_decimal_functions(AllowList& list) {
  list.add({F_NUMERIC_ADD}, sum_rule("add", bounds_of_sum));
  list.add({F_NUMERIC_SUB}, sum_rule("subtract", bounds_of_difference));
  list.add({F_NUMERIC_MUL}, product);
  list.add({F_NUMERIC_DIV},
           [](const Call& call) { return divide_decimals(call.context, call[0], call[1]); });
  list.add({F_NUMERIC_UMINUS}, sign_rule("subtract($0)"));
  list.add({F_NUMERIC_ABS, F_ABS_NUMERIC}, sign_rule("abs($0)"));
  list.add({F_ROUND_NUMERIC_INT4}, [](const Call& call) {
    return round_to(call.context, call[0], constant_integer(call[1], "a scale"));
  });
  list.add({F_TRUNC_NUMERIC_INT4}, [](const Call& call) {
    const int64_t scale = constant_integer(call[1], "a scale");
    return to_scale(call.context, call[0], fmt("trunc($0, {})", scale), scale);
  });
  list.add({F_SIGN_NUMERIC}, [](const Call& call) {
    return to_decimal(computed(
        INT4OID, ir::call("CAST(sign($0) AS INTEGER)", {to_decimal(call[0]).sql}), {-1, 1}));
  });
  list.add({F_CEIL_NUMERIC, F_CEILING_NUMERIC}, whole_rule("ceil($0)"));
  list.add({F_FLOOR_NUMERIC}, whole_rule("floor($0)"));
  list.add({F_NUMERIC_NUMERIC_INT4}, apply_typmod);
  list.add({F_NUMERIC_INT2, F_NUMERIC_INT4, F_NUMERIC_INT8},
           [](const Call& call) { return to_decimal(call[0]); });
  list.add({F_INT2_NUMERIC, F_INT4_NUMERIC, F_INT8_NUMERIC}, to_integer);
  list.add({F_FLOAT8_NUMERIC}, to_double);
}

}  // namespace tarn::translate
