#include "model/type.h"

#include <bit>
#include <charconv>
#include <utility>

#include "base/error.h"
#include "base/format.h"

namespace tarn {
namespace {

constexpr UInt128 kTopBit = UInt128{1} << 127U;

size_t decimal_width(int precision) {
  if (precision <= 4) return 2;
  if (precision <= 9) return 4;
  return precision <= kMaxNarrowDigits ? 8 : 16;
}

}  // namespace

size_t Type::width() const {
  if (is_list || is_string()) return 0;
  switch (kind) {
    case Kind::Boolean:
      return 1;
    case Kind::Int16:
      return 2;
    case Kind::Int32:
    case Kind::Float32:
    case Kind::Date:
      return 4;
    case Kind::Decimal:
      return decimal_width(precision);
    case Kind::Uuid:
    case Kind::Interval:
      return 16;
    default:
      return 8;
  }
}

std::string Type::catalog_name() const {
  if (is_list) return fmt("list<{}>", element().catalog_name());
  switch (kind) {
    case Kind::Boolean:
      return "boolean";
    case Kind::Int16:
      return "int16";
    case Kind::Int32:
      return "int32";
    case Kind::Int64:
      return "int64";
    case Kind::Float32:
      return "float32";
    case Kind::Float64:
      return "float64";
    case Kind::Decimal:
      return fmt("decimal({},{})", precision, scale);
    case Kind::Date:
      return "date";
    case Kind::Time:
      return "time";
    case Kind::Timestamp:
      return "timestamp";
    case Kind::TimestampTz:
      return "timestamptz";
    case Kind::Uuid:
      return "uuid";
    case Kind::Interval:
      return "interval";
    case Kind::Text:
      return "varchar";
    case Kind::Json:
      return "json";
    case Kind::NumericText:
      return "numeric";
    case Kind::Blob:
      return "blob";
  }
  std::unreachable();
}

Type Type::from_catalog_name(std::string_view name) {
  constexpr std::string_view kList = "list<";
  constexpr std::string_view kDecimal = "decimal(";
  Type type{.kind = Kind::Boolean, .is_list = name.starts_with(kList)};
  const std::string_view element = name.substr(type.is_list ? kList.size() : 0);
  if (element.starts_with(kDecimal)) {
    type.kind = Kind::Decimal;
    const char* comma =
        std::from_chars(element.begin() + kDecimal.size(), element.end(), type.precision).ptr;
    if (comma != element.end()) std::from_chars(comma + 1, element.end(), type.scale);
  }
  const bool is_possible =
      type.kind != Kind::Decimal || (type.precision > 0 && type.precision <= kMaxDigits &&
                                     type.scale >= 0 && type.scale <= type.precision);
  while (!is_possible || type.catalog_name() != name) {
    if (type.kind == Kind::Blob) {
      throw Error(sqlstate::kDataCorrupted, fmt("unknown lake column type \"{}\"", name));
    }
    type.kind = static_cast<Kind>(std::to_underlying(type.kind) + 1);
  }
  return type;
}

Int128 uuid_from_bytes(std::string_view bytes) {
  return static_cast<Int128>(std::byteswap(load<UInt128>(&bytes.front())) ^ kTopBit);
}

UInt128 uuid_bytes(Int128 uuid) { return std::byteswap(static_cast<UInt128>(uuid) ^ kTopBit); }

}  // namespace tarn
