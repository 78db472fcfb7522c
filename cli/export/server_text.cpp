#include "export/server_text.h"

#include <charconv>

#include "import/values/moment.h"
#include "import/values/words.h"

namespace tarn::cli::exporting {
namespace {

using importing::Moment;
using importing::take;

template <typename Number>
bool append_number(Column& column, std::string_view text) {
  Number number{};
  if (std::from_chars(text.begin(), text.end(), number).ec != std::errc{}) return false;
  column.append(number);
  return true;
}

std::optional<Int128> unscaled(std::string_view text, int scale) {
  const std::optional<Decimal> decimal = parse_decimal(text);
  return decimal ? rescale(*decimal, scale) : std::nullopt;
}

std::optional<Int128> time_count(std::string_view text, Kind kind) {
  Moment moment;
  if (!parse_moment(text, moment)) return std::nullopt;
  if (kind == Kind::Time) return moment.micros;
  if (moment.is_infinite()) {
    const int64_t infinity = kind == Kind::Date ? kInfiniteDate : kInfiniteTimestamp;
    return moment.date == Moment::Date::Infinite ? infinity : -infinity;
  }
  const std::optional<Int128> days = moment.days(importing::DateOrder::YearFirst);
  if (!days || kind == Kind::Date) return days;
  const Int128 micros =
      (*days * kMicrosPerDay) + moment.micros - (moment.offset.value_or(0) * kMicrosPerSecond);
  return micros < kInfiniteTimestamp ? std::optional(micros) : std::nullopt;
}

bool append_count(Column& column, std::optional<Int128> count) {
  if (count) column.append_integer(*count);
  return count.has_value();
}

// `text` begins after the opening quote.
std::string take_quoted(std::string_view& text) {
  std::string element;
  for (; !take(text, "\""); text.remove_prefix(1)) {
    take(text, "\\");
    element += text.at(0);
  }
  return element;
}

// Of one dimension, which starts at 1.
bool append_array(Column& column, std::string_view text) {
  if (!take(text, "{") || text.starts_with('{')) return false;
  for (; text != "}"; take(text, ",")) {
    if (take(text, "\"")) {
      if (!append_printed(column.elements(), take_quoted(text))) return false;
      continue;
    }
    const std::string_view element = text.substr(0, text.find_first_of(",}"));
    text.remove_prefix(element.size());
    if (element == "NULL") {
      column.elements().append_null();
    } else if (element.empty() || !append_printed(column.elements(), element)) {
      return false;
    }
  }
  column.append_list();
  return true;
}

}  // namespace

bool append_printed(Column& column, std::string_view text) {
  const Type type = column.type();
  if (type.is_list) return append_array(column, text);
  switch (type.kind) {
    case Kind::Boolean:
      return append_count(column, text == "t" ? 1 : 0);
    case Kind::Int16:
      return append_number<int16_t>(column, text);
    case Kind::Int32:
      return append_number<int32_t>(column, text);
    case Kind::Int64:
      return append_number<int64_t>(column, text);
    case Kind::Float32:
      return append_number<float>(column, text);
    case Kind::Float64:
      return append_number<double>(column, text);
    case Kind::Decimal: {
      const std::optional<Int128> value = unscaled(text, type.scale);
      return value && count_digits(*value) <= type.precision && append_count(column, value);
    }
    case Kind::Date:
    case Kind::Time:
    case Kind::Timestamp:
    case Kind::TimestampTz:
      return append_count(column, time_count(text, type.kind));
    case Kind::Uuid:
      return append_count(column,
                          uuid_from_bytes(std::string_view(importing::parse_uuid(text).value())));
    case Kind::Blob:
      column.append_string(from_hex(text.substr(2)).value());
      return true;
    default:
      column.append_string(text);
      return true;
  }
}

}  // namespace tarn::cli::exporting
