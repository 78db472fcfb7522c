// The casts that lose nothing, and those between dates and timestamps.
#include <charconv>
#include <utility>

#include "direct/kernels.h"
#include "sqlgen/literal.h"

namespace tarn::direct {
namespace {

constexpr Type kDouble{Kind::Float64};

std::optional<Type> type_named(std::string_view name) {
  if (constexpr std::string_view kDecimal = "DECIMAL("; name.starts_with(kDecimal)) {
    Type type{Kind::Decimal};
    const char* comma =
        std::from_chars(name.begin() + kDecimal.size(), name.end(), type.precision).ptr;
    if (comma != name.end()) std::from_chars(comma + 1, name.end(), type.scale);
    return sqlgen::type_name(type) == name ? std::optional(type) : std::nullopt;
  }
  for (uint8_t number = 0; number <= std::to_underlying(Kind::Blob); ++number) {
    const Type type{static_cast<Kind>(number)};
    if (!type.is(Kind::Decimal) && sqlgen::type_name(type) == name) return type;
  }
  return std::nullopt;
}

bool is_exact_number(Type type) { return type.is_integer() || type.is(Kind::Decimal); }

// An infinite date overflows here too.
ColumnPtr scaled(const Column& column, Type to, Int128 factor) {
  return compute_integers(to, column.valid(), [&, width = column.type().width()](size_t row) {
    Int128 value = load_integer(column.data(), row, width);
    if (__builtin_mul_overflow(value, factor, &value)) decline();
    return value;
  });
}

ColumnPtr days_of(const Column& timestamps) {
  return compute({Kind::Date}, timestamps.valid(), [&](size_t row) {
    const int64_t time = ordinary(load<int64_t>(timestamps.data(), row));
    return static_cast<int32_t>(day_of_micros(time));
  });
}

}  // namespace

ColumnPtr cast(ColumnPtr column, Type to) {
  const Type from = column->type();
  // The engine has one type for all kinds of text.
  if (from == to || (to.is(Kind::Text) && from.is_string() && !from.is(Kind::Blob))) return column;
  if (is_exact_number(from) && is_exact_number(to) && from.scale <= to.scale)
    return scaled(*column, to, kPowersOfTen[to.scale - from.scale]);
  if (from.is(Kind::Date) && to.is(Kind::Timestamp)) return scaled(*column, to, kMicrosPerDay);
  if (from.is(Kind::Timestamp) && to.is(Kind::Date)) return days_of(*column);
  if (from.is(Kind::Float32) && to == kDouble) {
    return compute(to, column->valid(),
                   [&](size_t row) { return double{load<float>(column->data(), row)}; });
  }
  if (!from.is_integer() || to != kDouble) decline();
  return with_integers(*column, [&](auto integer_at) {
    return compute(to, column->valid(),
                   [&](size_t row) { return static_cast<double>(integer_at(row)); });
  });
}

Kernel cast_kernel(std::string_view pattern) {
  // It only keeps the engine from dropping the cast inside it.
  if (pattern == "greatest($0)") return [](const Call& call) { return call[0]; };
  constexpr std::string_view kStart = "CAST($0 AS ";
  if (!pattern.starts_with(kStart) || !pattern.ends_with(')')) return {};
  const std::optional<Type> to =
      type_named(pattern.substr(kStart.size(), pattern.size() - kStart.size() - 1));
  if (!to) return {};
  return [to](const Call& call) { return cast(call[0], *to); };
}

}  // namespace tarn::direct
