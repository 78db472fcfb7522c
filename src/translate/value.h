// A PostgreSQL expression in the engine's terms, with what is known of its values.
#pragma once

#include "convert/codec.h"
#include "translate/context.h"

namespace tarn::translate {

// Encloses all values: numbers as they are, dates and timestamps as days since 1970. Rounding can
// move a bound by a last bit, so tests against one leave a margin.
struct Bounds {
  double low = -HUGE_VAL;
  double high = HUGE_VAL;

  [[nodiscard]] double magnitude() const { return std::max(-low, high); }
  [[nodiscard]] bool contains(double value) const { return low <= value && value <= high; }
  [[nodiscard]] bool is_within(Bounds outer) const {
    return low >= outer.low && high <= outer.high;
  }
  [[nodiscard]] Bounds with(Bounds other) const {
    return {std::min(low, other.low), std::max(high, other.high)};
  }
};

// The stored column that a value is, unchanged.
struct Origin {
  int scan;
  int column;
  bool is_null_extended = false;  // by an outer join
};

struct Value {
  ir::Expr sql;
  Codec codec;  // `sql` has exactly codec.type
  Bounds bounds;
  // A numeric keeps a scale for each value, and the engine one for all. Where they can differ, this
  // integer gives PostgreSQL's, which is never the larger.
  ir::Expr shown_scale;
  std::optional<Digits> digits;  // of NumericText whose values are all finite
  bool can_be_negative_zero = false;

  bool is_constant = false;
  std::optional<Scalar> constant;  // absent for NULL
  std::optional<Origin> origin;
  std::map<int, Condition> implies;  // by scan, when a boolean is true

  [[nodiscard]] Type type() const { return codec.type; }
  [[nodiscard]] bool is_null() const { return is_constant && !constant; }

  [[nodiscard]] bool is_false() const { return constant == Scalar(Int128{0}); }

  // Another expression with the same type and range of values.
  [[nodiscard]] Value with(ir::Expr other) const {
    return {std::move(other), codec, bounds, shown_scale, digits, can_be_negative_zero};
  }
};

// Not for numeric or char(n), whose engine type depends on the value.
[[nodiscard]] Value computed(Oid type, ir::Expr sql, Bounds bounds = {});
[[nodiscard]] Value constant(Oid type, NullableDatum datum);
[[nodiscard]] Value constant(const Codec& codec, std::optional<Scalar> scalar);
[[nodiscard]] Value stored_column(ir::Expr sql, const Codec& codec, const ColumnStats& stats);

[[nodiscard]] inline std::vector<ir::Expr> sql_of(std::span<const Value> values) {
  return values | std::views::transform(&Value::sql) | std::ranges::to<std::vector>();
}

[[nodiscard]] ir::Expr integer(int64_t value, Kind kind = Kind::Int32);
[[nodiscard]] ir::Expr cast(ir::Expr sql, Type type);

// The argument of a function that is exact only for some constants.
[[nodiscard]] const std::string& constant_text(const Value& value, std::string_view role);
[[nodiscard]] int64_t constant_integer(const Value& value, std::string_view role);

// Makes the engine fail on values outside `allowed`, unless there are known to be none.
[[nodiscard]] Value require_within(Context& context, Value value, Bounds allowed);

// Gives alternatives one engine type. Returns their common facts, without SQL or shown scale.
[[nodiscard]] Value unify(Context& context, std::span<Value> alternatives);

[[nodiscard]] std::string type_name(const Value& value);

}  // namespace tarn::translate
