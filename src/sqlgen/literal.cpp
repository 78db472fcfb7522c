#include "sqlgen/literal.h"

#include <utility>

#include "base/format.h"
#include "base/text.h"

namespace tarn::sqlgen {
namespace {

// Counts, unlike dates in words, read the same for every year.
std::optional<std::string> finite_instant(Kind kind, Int128 value) {
  const auto count = static_cast<int64_t>(value);
  if (kind == Kind::Date) {
    if (magnitude(value) == kInfiniteDate) return std::nullopt;
    return fmt("(DATE '1970-01-01' + CAST({} AS INTEGER))", count);
  }
  if (magnitude(value) == kInfiniteTimestamp) return std::nullopt;
  return fmt("make_timestamp{}(CAST({} AS BIGINT))", kind == Kind::Timestamp ? "" : "tz", count);
}

}  // namespace

std::string type_name(Type type) {
  if (type.is_list) return type_name(type.element()) + "[]";
  switch (type.kind) {
    case Kind::Boolean:
      return "BOOLEAN";
    case Kind::Int16:
      return "SMALLINT";
    case Kind::Int32:
      return "INTEGER";
    case Kind::Int64:
      return "BIGINT";
    case Kind::Float32:
      return "FLOAT";
    case Kind::Float64:
      return "DOUBLE";
    case Kind::Decimal:
      return fmt("DECIMAL({},{})", type.precision, type.scale);
    case Kind::Date:
      return "DATE";
    case Kind::Time:
      return "TIME";
    case Kind::Timestamp:
      return "TIMESTAMP";
    case Kind::TimestampTz:
      return "TIMESTAMPTZ";
    case Kind::Uuid:
      return "UUID";
    case Kind::Interval:
      return "STRUCT(months INTEGER, days INTEGER, micros BIGINT)";
    case Kind::Text:
    case Kind::Json:
    case Kind::NumericText:
      return "VARCHAR";
    case Kind::Blob:
      return "BLOB";
  }
  std::unreachable();
}

std::string quote(std::string_view text) { return enclose(text, '\''); }

std::string literal(Type type, const std::optional<Scalar>& value) {
  if (!value) return fmt("CAST(NULL AS {})", type_name(type));
  if (type.is(Kind::Blob)) {
    return fmt("unhex('{}')", to_hex(std::get<std::string>(*value)));
  }
  if (type.is_string() && !is_ascii(std::get<std::string>(*value))) {
    // The engine's parser rewrites some Unicode spaces before it knows where strings are.
    return fmt("decode({})", literal({Kind::Blob}, value));
  }
  if (type.is(Kind::Date) || type.is(Kind::Timestamp) || type.is(Kind::TimestampTz)) {
    if (auto instant = finite_instant(type.kind, std::get<Int128>(*value))) return *instant;
  }
  return fmt("CAST({} AS {})", quote(format_scalar(*value, type).value_or("")), type_name(type));
}

}  // namespace tarn::sqlgen
