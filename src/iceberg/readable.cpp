#include "iceberg/readable.h"

namespace tarn::iceberg {

// Iceberg also widens a float, and a decimal from an integer to bytes. But Trino then fails on the
// footer's bounds, in any query that filters on the column.
bool reads_as(Type stored, Type column) {
  if (stored == column) return true;
  if (stored.is_integer() && column.is_integer()) return stored.width() < column.width();
  if (stored.is(Kind::Decimal) && column.is(Kind::Decimal)) {
    constexpr int kDigitsInLong = 18;
    return stored.scale == column.scale && stored.precision < column.precision &&
           (stored.precision > kDigitsInLong) == (column.precision > kDigitsInLong);
  }
  return false;
}

bool is_iceberg_form(const ParquetType& leaf, Type stored) {
  if (stored.is_list) return false;
  const bool is_bare = leaf.converted.empty() && leaf.logical.empty();
  const bool is_signed = is_bare || leaf.converted.starts_with("INT_");
  const auto is_in_micros = [&](const char* type) {
    return leaf.logical.starts_with(type) && leaf.logical.contains("MicroSeconds");
  };
  switch (stored.kind) {
    case Kind::Boolean:
      return leaf.physical == "BOOLEAN";
    case Kind::Int16:
    case Kind::Int32:
      return leaf.physical == "INT32" && is_signed;
    case Kind::Int64:
      return leaf.physical == "INT64" && is_signed;
    case Kind::Float32:
      return leaf.physical == "FLOAT";
    case Kind::Float64:
      return leaf.physical == "DOUBLE";
    case Kind::Decimal:
      return leaf.converted == "DECIMAL" && leaf.physical != "BYTE_ARRAY";
    case Kind::Date:
      return leaf.converted == "DATE";
    case Kind::Time:
      return is_in_micros("TimeType(");
    case Kind::Timestamp:
      return is_in_micros("TimestampType(isAdjustedToUTC=0");
    case Kind::TimestampTz:
      return is_in_micros("TimestampType(isAdjustedToUTC=1");
    case Kind::Uuid:
      return leaf.logical.starts_with("UUIDType");
    case Kind::Text:
      return leaf.converted == "UTF8";
    case Kind::Json:
      return leaf.converted == "JSON";
    case Kind::Blob:
      return leaf.physical == "BYTE_ARRAY" && is_bare;
    default:
      return false;
  }
}

}  // namespace tarn::iceberg
