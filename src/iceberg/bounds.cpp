#include "iceberg/bounds.h"

#include <bit>

namespace tarn::iceberg {
namespace {

// The key of a Hive partition can be far longer, and every reader would load it.
constexpr size_t kLongestBound = 256;

// Big-endian two's complement, in as few bytes as keep the sign.
std::string shortest_big_endian(Int128 value) {
  const UInt128 swapped = std::byteswap(static_cast<UInt128>(value));
  std::string_view bytes = bytes_of(swapped);
  const auto repeats_sign = [&] {
    return bytes[0] == (static_cast<int8_t>(bytes[1]) < 0 ? '\xFF' : '\0');
  };
  while (bytes.size() > 1 && repeats_sign()) bytes.remove_prefix(1);
  return std::string(bytes);
}

// Readers turn bounds into dates of their own, and fail on far ones even if no query reads those.
bool is_in_common_years(const Scalar& value, Type type) {
  const auto text = format_scalar(value, type);
  return text && !text->ends_with("infinity");
}

template <typename Stored>
std::string little_endian(auto value) {
  return std::string(bytes_of(static_cast<Stored>(value)));
}

std::optional<std::string> serialize(const Scalar& value, Type type, bool is_lower) {
  if (type.is_float()) {
    // Tarn holds the two zeros equal, and Iceberg does not.
    const double zero = is_lower ? -0.0 : 0.0;
    const double number = std::get<double>(value) == 0 ? zero : std::get<double>(value);
    return type.is(Kind::Float32) ? little_endian<float>(number) : little_endian<double>(number);
  }
  if (type.is(Kind::Text) || type.is(Kind::Blob)) {
    const auto& bytes = std::get<std::string>(value);
    return bytes.size() <= kLongestBound ? std::optional(bytes) : std::nullopt;
  }
  switch (type.kind) {
    case Kind::Boolean:
      return little_endian<bool>(std::get<Int128>(value));
    case Kind::Int16:
    case Kind::Int32:
      return little_endian<int32_t>(std::get<Int128>(value));
    case Kind::Int64:
    case Kind::Time:
      return little_endian<int64_t>(std::get<Int128>(value));
    case Kind::Decimal:
      return shortest_big_endian(std::get<Int128>(value));
    case Kind::Date:
      if (!is_in_common_years(value, type)) return std::nullopt;
      return little_endian<int32_t>(std::get<Int128>(value));
    case Kind::Timestamp:
    case Kind::TimestampTz:
      if (!is_in_common_years(value, type)) return std::nullopt;
      return little_endian<int64_t>(std::get<Int128>(value));
    default:  // among them UUIDs, which Java orders by signed halves
      return std::nullopt;
  }
}

}  // namespace

std::optional<Bounds> bounds_of(const ColumnStats& stats, Type type) {
  // Readers differ in where NaN sorts.
  if (!stats.min || !stats.max || stats.has_nan || type.is_list) return std::nullopt;
  const auto lower = serialize(*stats.min, type, true);
  const auto upper = serialize(*stats.max, type, false);
  if (!lower || !upper) return std::nullopt;
  return Bounds{*lower, *upper};
}

}  // namespace tarn::iceberg
