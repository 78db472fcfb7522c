#include "translate/value.h"

#include "convert/encoding.h"
#include "convert/numeric.h"
#include "pg/guard.h"
#include "sqlgen/literal.h"
#include "translate/decimals.h"

namespace tarn::translate {
namespace {

// The stored integer that counts as 1 in Bounds; 0 for the types that have no bounds.
double unit_of(Type type) {
  if (type.is_integer() || type.is(Kind::Date)) return 1;
  if (type.is(Kind::Decimal)) return static_cast<double>(kPowersOfTen[type.scale]);
  return type.is(Kind::Timestamp) || type.is(Kind::TimestampTz) ? kMicrosPerDay : 0;
}

Bounds bounds_of_type(Type type) {
  if (type.is_integer()) {
    const double limit = std::ldexp(1, (8 * static_cast<int>(type.width())) - 1);
    return {-limit, limit};
  }
  if (!type.is(Kind::Decimal)) return {};
  const auto limit = static_cast<double>(kPowersOfTen[type.precision - type.scale]);
  return {-limit, limit};
}

Bounds bounds_between(const Scalar& low, const Scalar& high, Type type) {
  const double unit = unit_of(type);
  if (unit == 0) return {};
  return {static_cast<double>(std::get<Int128>(low)) / unit,
          static_cast<double>(std::get<Int128>(high)) / unit};
}

Value numeric_constant(NullableDatum datum) {
  if (datum.isnull) return constant(decimal_codec({Kind::Decimal, 1, 0}), std::nullopt);
  const auto number = numeric_to_decimal(payload_of(datum.value));
  if (!number) refuse("a numeric constant that is not finite or has over 38 digits");
  const int precision = std::max({count_digits(number->unscaled), number->scale, 1});
  return constant(decimal_codec({Kind::Decimal, precision, number->scale}), number->unscaled);
}

Value interval_constant(const Codec& codec, IntervalParts parts) {
  return {.sql = ir::call(
              "struct_pack(months := $0, days := $1, micros := $2)",
              {integer(parts.months), integer(parts.days), integer(parts.micros, Kind::Int64)}),
          .codec = codec,
          .is_constant = true,
          .constant = std::string(bytes_of(parts))};
}

}  // namespace

Value computed(Oid type, ir::Expr sql, Bounds bounds) {
  const Codec codec = Codec::of(type, -1);
  const Bounds limits = bounds_of_type(codec.type);
  return {.sql = std::move(sql),
          .codec = codec,
          .bounds = {std::max(bounds.low, limits.low), std::min(bounds.high, limits.high)},
          .can_be_negative_zero = codec.type.is_float()};
}

Value constant(const Codec& codec, std::optional<Scalar> scalar) {
  const double* number = scalar ? std::get_if<double>(&*scalar) : nullptr;
  return {.sql = ir::literal(codec.type, scalar),
          .codec = codec,
          .bounds = scalar ? bounds_between(*scalar, *scalar, codec.type) : Bounds{0, 0},
          .can_be_negative_zero = number != nullptr && *number == 0 && std::signbit(*number),
          .is_constant = true,
          .constant = std::move(scalar)};
}

Value constant(Oid type, NullableDatum datum) {
  if (type == UNKNOWNOID) {  // a literal that a function takes as it is
    if (!datum.isnull)
      datum.value = PointerGetDatum(pg::call(cstring_to_text, DatumGetCString(datum.value)));
    type = TEXTOID;
  }
  Codec codec = Codec::of(type, -1);
  if (codec.shape.length < -1) refuse("a constant without a type");
  if (codec.shape.type == NUMERICOID) return numeric_constant(datum);
  if (datum.isnull) return constant(codec, std::nullopt);
  if (codec.type.is_list) refuse("an array constant");
  if (codec.form == Codec::Form::Padded) {
    codec.padded_length = static_cast<int>(count_characters(payload_of(datum.value)));
  }
  Column values(codec.type);
  Column exact({Kind::Blob});
  codec.encode(datum.value, values, exact);
  if (exact.size() > 0) refuse("a constant that the engine cannot hold");
  if (codec.type.is(Kind::Interval)) {
    return interval_constant(codec, load<IntervalParts>(values.data()));
  }
  return constant(codec, values.scalar(0));
}

Value stored_column(ir::Expr sql, const Codec& codec, const ColumnStats& stats) {
  Value value{.sql = std::move(sql),
              .codec = codec,
              .bounds = stats.has_values() ? bounds_of_type(codec.type) : Bounds{0, 0},
              .can_be_negative_zero = stats.has_negative_zero};
  if (stats.min && stats.max) value.bounds = bounds_between(*stats.min, *stats.max, codec.type);
  if (codec.type.is_float() && stats.min && stats.max && !stats.has_nan)
    value.bounds = {std::get<double>(*stats.min), std::get<double>(*stats.max)};
  if (codec.type.is(Kind::NumericText) && !stats.has_nan) {
    value.digits = stats.digits.value_or(Digits{});
  }
  return value;
}

ir::Expr integer(int64_t value, Kind kind) { return ir::literal({kind}, Int128{value}); }

ir::Expr cast(ir::Expr sql, Type type) {
  return ir::call(fmt("CAST($0 AS {})", sqlgen::type_name(type)), {std::move(sql)});
}

const std::string& constant_text(const Value& value, std::string_view role) {
  if (!value.constant) refuse(fmt("{} that is not constant", role));
  return std::get<std::string>(*value.constant);
}

int64_t constant_integer(const Value& value, std::string_view role) {
  if (!value.constant) refuse(fmt("{} that is not constant", role));
  return static_cast<int64_t>(std::get<Int128>(*value.constant));
}

Value require_within(Context& context, Value value, Bounds allowed) {
  if (value.bounds.is_within(allowed)) return value;
  const Type type = value.type();
  const Bounds limits = bounds_of_type(type);
  const auto beyond = [&](const char* comparison, double limit) {
    const double stored = type.is_float() ? limit : limit * unit_of(type);
    const Scalar scalar = type.is_float() ? Scalar(stored) : Scalar(static_cast<Int128>(stored));
    return ir::call(fmt("($0 {} $1)", comparison), {value.sql, ir::literal(type, scalar)});
  };
  const ir::Expr never = ir::call("false");
  const ir::Expr is_outside =
      ir::call("($0 OR $1)", {allowed.low > limits.low ? beyond("<", allowed.low) : never,
                              allowed.high < limits.high ? beyond(">", allowed.high) : never});
  Value guarded = value.with(context.guard(is_outside, value.sql));
  guarded.bounds = {std::clamp(value.bounds.low, allowed.low, allowed.high),
                    std::clamp(value.bounds.high, allowed.low, allowed.high)};
  return guarded;
}

Value unify(Context& context, std::span<Value> alternatives) {
  if (alternatives.front().codec.shape.type == NUMERICOID) unify_decimals(context, alternatives);
  const auto first = std::ranges::find_if_not(alternatives, &Value::is_null);
  Value common = (first != alternatives.end() ? *first : alternatives.front()).with(nullptr);
  common.shown_scale = nullptr;
  for (Value& each : alternatives) {
    if (each.is_null()) {
      each = constant(common.codec, std::nullopt);
    } else if (each.type() != common.type() ||
               each.codec.padded_length != common.codec.padded_length) {
      refuse(fmt("{} values of different lengths", type_name(each)));
    } else {
      common.bounds = common.bounds.with(each.bounds);
      common.can_be_negative_zero |= each.can_be_negative_zero;
    }
  }
  return common;
}

std::string type_name(const Value& value) {
  return pg::call(format_type_be, value.codec.shape.type);
}

}  // namespace tarn::translate
