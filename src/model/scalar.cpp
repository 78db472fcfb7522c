#include "model/scalar.h"

#include <charconv>
#include <chrono>

#include "base/format.h"

namespace tarn {
namespace {

namespace chrono = std::chrono;

constexpr int64_t kFirstDay = -719'162;  // 0001-01-01
constexpr int64_t kLastDay = 2'932'896;  // 9999-12-31
constexpr size_t kDateLength = 10;
constexpr std::string_view kUtc = "+00";

Int128 infinity_of(Kind kind) { return kind == Kind::Date ? kInfiniteDate : kInfiniteTimestamp; }

std::optional<std::string> format_date(int64_t days) {
  if (days < kFirstDay || days > kLastDay) return std::nullopt;
  const chrono::year_month_day date{chrono::sys_days{chrono::days{days}}};
  return fmt("{:04}-{:02}-{:02}", static_cast<int>(date.year()),
             static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()));
}

std::string format_time(int64_t micros) {
  const int64_t seconds = micros / kMicrosPerSecond;
  std::string text = fmt("{:02}:{:02}:{:02}.{:06}", seconds / 3600, seconds / 60 % 60, seconds % 60,
                         micros % kMicrosPerSecond);
  text.erase(text.find_last_not_of('0') + 1);
  if (text.ends_with('.')) text.pop_back();
  return text;
}

std::optional<std::string> format_instant(int64_t value, Kind kind) {
  if (magnitude(value) == infinity_of(kind)) return value > 0 ? "infinity" : "-infinity";
  if (kind == Kind::Date) return format_date(value);
  const int64_t days = day_of_micros(value);
  return format_date(days).transform([&](const std::string& date) {
    return fmt("{} {}{}", date, format_time(value - (days * kMicrosPerDay)),
               kind == Kind::TimestampTz ? kUtc : "");
  });
}

template <typename Number>
std::optional<Number> parse_number(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc{} || end != text.end()) return std::nullopt;
  return number;
}

std::optional<Int128> parse_scaled(std::string_view text, int scale) {
  return parse_decimal(text).and_then([&](Decimal value) { return rescale(value, scale); });
}

std::optional<Int128> parse_date(std::string_view text) {
  if (text.size() != kDateLength) return std::nullopt;
  const chrono::year_month_day date{
      chrono::year{parse_number<int>(text.substr(0, 4)).value_or(0)},
      chrono::month{parse_number<unsigned>(text.substr(5, 2)).value_or(0)},
      chrono::day{parse_number<unsigned>(text.substr(8, 2)).value_or(0)}};
  if (!date.ok() || date.year() < chrono::year{1}) return std::nullopt;
  return chrono::sys_days{date}.time_since_epoch().count();
}

std::optional<Int128> parse_time(std::string_view text) {
  if (text.size() < 8) return std::nullopt;
  const auto hours = parse_number<unsigned>(text.substr(0, 2));
  const auto minutes = parse_number<unsigned>(text.substr(3, 2));
  const auto micros = parse_scaled(text.substr(6), 6);
  if (!hours || !minutes || !micros || *micros < 0 || *micros > kMicrosPerDay) return std::nullopt;
  const Int128 time = (Int128{(*hours * 60) + *minutes} * 60 * kMicrosPerSecond) + *micros;
  return time <= kMicrosPerDay ? std::optional(time) : std::nullopt;
}

std::optional<Int128> parse_instant(std::string_view text, Kind kind) {
  if (text == "infinity") return infinity_of(kind);
  if (text == "-infinity") return -infinity_of(kind);
  if (kind == Kind::Date) return parse_date(text);
  if (text.ends_with(kUtc)) text.remove_suffix(kUtc.size());
  if (text.size() <= kDateLength) return std::nullopt;
  const auto days = parse_date(text.substr(0, kDateLength));
  const auto micros = parse_time(text.substr(kDateLength + 1));
  if (!days || !micros || *micros == kMicrosPerDay) return std::nullopt;
  return (*days * kMicrosPerDay) + *micros;
}

// The engine would fail on one that the type cannot hold.
std::optional<Int128> parse_integer(std::string_view text, Type type) {
  const auto value = parse_scaled(text, type.scale);
  if (!value) return std::nullopt;
  const bool fits = type.kind == Kind::Decimal   ? count_digits(*value) <= type.precision
                    : type.kind == Kind::Boolean ? *value == 0 || *value == 1
                                                 : load_integer(&*value, 0, type.width()) == *value;
  return fits ? value : std::nullopt;
}

std::optional<Int128> parse_uuid(std::string text) {
  std::erase(text, '-');
  const auto bytes = from_hex(text);
  if (!bytes || bytes->size() != sizeof(Int128)) return std::nullopt;
  return uuid_from_bytes(*bytes);
}

}  // namespace

std::optional<std::string> format_scalar(const Scalar& value, Type type) {
  switch (type.kind) {
    case Kind::Float32:
      return fmt("{}", static_cast<float>(std::get<double>(value)));
    case Kind::Float64:
      return fmt("{}", std::get<double>(value));
    case Kind::Date:
    case Kind::Timestamp:
    case Kind::TimestampTz:
      return format_instant(static_cast<int64_t>(std::get<Int128>(value)), type.kind);
    case Kind::Time:
      return format_time(static_cast<int64_t>(std::get<Int128>(value)));
    case Kind::Uuid:
      return format_uuid(bytes_of(uuid_bytes(std::get<Int128>(value))));
    case Kind::Blob:
      return to_hex(std::get<std::string>(value));
    default:
      if (type.is_string()) return std::get<std::string>(value);
      return format_decimal({std::get<Int128>(value), type.scale});
  }
}

std::optional<Scalar> parse_scalar(std::string_view text, Type type) {
  switch (type.kind) {
    case Kind::Float32:
      return parse_number<float>(text).transform([](float value) { return double{value}; });
    case Kind::Float64:
      return parse_number<double>(text);
    case Kind::Date:
    case Kind::Timestamp:
    case Kind::TimestampTz:
      return parse_instant(text, type.kind);
    case Kind::Time:
      return parse_time(text);
    case Kind::Uuid:
      return parse_uuid(std::string(text));
    case Kind::Blob:
      return from_hex(text);
    default:
      if (type.is_string()) return std::string(text);
      return parse_integer(text, type);
  }
}

}  // namespace tarn
