#include "import/values/number.h"

#include <charconv>
#include <cmath>
#include <limits>
#include <utility>

#include "import/values/words.h"

namespace tarn::cli::importing {
namespace {

// Such as 192.168.100.200, which could be thousands.
bool is_address(std::string_view text) {
  if (text.size() < 13 || text.size() > 15) return false;
  for (int part = 0; part < 4; ++part) {
    uint8_t byte = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), byte);
    text = {end, text.end()};
    if (error != std::errc{} || (part < 3 && !take(text, "."))) return false;
  }
  return text.empty();
}

class NumberParser {
 public:
  NumberParser(std::string_view text, DecimalMark mark, Number& number)
      : rest_(text),
        mark_(mark == DecimalMark::Point ? '.' : ','),
        other_mark_(mark == DecimalMark::Point ? "," : "."),
        number_(number) {}

  bool parse() {
    number_.form = Number::Form::Finite;
    number_.is_negative = number_.is_code = number_.has_mark = false;
    number_.is_plain = true;
    number_.scale = number_.length = 0;
    number_.currency = {};
    const std::string_view text = rest_;
    if (!at_digit()) read_prefix();
    if (!at_digit() && read_dash()) return true;
    if (!rest_.empty() && is_letter(rest_.front())) return read_word();
    if (!read_integer() || !read_fraction() || !read_exponent()) return false;
    constexpr int kShortestPhoneNumber = 7;
    number_.is_code |= has_plus_ && !number_.has_mark && number_.length >= kShortestPhoneNumber;
    number_.is_code |= mark_ == ',' && is_address(text);
    if (!rest_.empty()) read_suffix();
    return rest_.empty() && !is_bracket_open_;
  }

 private:
  [[nodiscard]] bool at_digit() const { return !rest_.empty() && is_digit(rest_.front()); }

  bool take_minus() {
    if (number_.is_negative || has_plus_) return false;
    return number_.is_negative = take(rest_, "-") || take(rest_, "\u2212");
  }

  bool take_space() {
    return take(rest_, " ") || take(rest_, kNoBreakSpace) || take(rest_, kNarrowSpace);
  }

  bool take_currency() {
    if (!number_.currency.empty()) return false;
    for (const std::string_view symbol : kSymbols) {
      if (!take(rest_, symbol)) continue;
      number_.currency = symbol;
      number_.is_plain = false;
      return true;
    }
    return false;
  }

  void take_sign() {
    if (!take_minus() && !number_.is_negative && !has_plus_) has_plus_ = take(rest_, "+");
  }

  void read_prefix() {
    const auto take_bracket = [&] {
      if (number_.is_negative || has_plus_ || !take(rest_, "(")) return;
      is_bracket_open_ = number_.is_negative = true;
      number_.is_plain = false;
    };
    take_bracket();
    take_sign();
    if (!take_currency()) return;
    while (take_space()) continue;
    take_bracket();
    take_sign();
  }

  void read_suffix() {
    number_.is_plain = false;
    const auto close = [&] {
      if (is_bracket_open_ && take(rest_, ")")) is_bracket_open_ = false;
      take_minus();
    };
    close();
    take_space();
    if (take_currency()) close();
  }

  // Excel's accounting format shows zero as "$ -" or "- €".
  bool read_dash() {
    if (!number_.is_negative || is_bracket_open_) return false;
    const std::string_view symbol = trim(rest_);
    if (number_.currency.empty() ? !std::ranges::contains(kSymbols, symbol) : !symbol.empty())
      return false;
    rest_ = symbol;
    take_currency();
    number_.is_negative = false;
    return true;
  }

  bool read_word() {
    if (!number_.is_plain) return false;
    number_.is_plain = false;
    number_.form = is_word(rest_, "nan") ? Number::Form::NaN : Number::Form::Infinite;
    return number_.form == Number::Form::NaN || is_word(rest_, "inf") || is_word(rest_, "infinity");
  }

  // Returns how many there were, or -1 for too many.
  int read_digits() {
    size_t count = 0;
    int length = number_.length;
    for (; count < rest_.size() && is_digit(rest_[count]); ++count) {
      if (length == Number::kMostDigits || count == kLargestExponent) return -1;
      number_.buffer[length] = rest_[count];
      length += length > 0 || rest_[count] != '0' ? 1 : 0;
    }
    number_.length = length;
    rest_.remove_prefix(count);
    return static_cast<int>(count);
  }

  bool read_integer() {
    const bool has_zero_first = rest_.starts_with('0');
    integer_digits_ = read_digits();
    if (integer_digits_ < 0) return false;
    number_.is_code = has_zero_first && integer_digits_ > 1;
    if (rest_.empty() || rest_.front() == mark_ || has_zero_first) return true;
    return integer_digits_ == 0 || integer_digits_ > 3 || read_groups();
  }

  // Of three digits, or in India of two before the last.
  bool read_groups() {
    const std::array<std::string_view, 6> separators{other_mark_,  " ", kNoBreakSpace,
                                                     kNarrowSpace, "'", "\u2019"};
    const auto at = [&](std::string_view separator) {
      return rest_.size() > separator.size() && rest_.starts_with(separator) &&
             is_digit(rest_[separator.size()]);
    };
    const auto* separator = std::ranges::find_if(separators, at);
    if (separator == separators.end()) return true;
    number_.is_plain = false;
    number_.has_mark = separator == separators.begin();
    int inner = 0;
    for (;;) {
      rest_.remove_prefix(separator->size());
      const int digits = read_digits();
      if (!at(*separator)) return digits == 3;
      const bool is_indian = digits == 2 && *separator == "," && integer_digits_ <= 2;
      if ((digits != 3 && !is_indian) || (inner != 0 && digits != inner)) return false;
      inner = digits;
    }
  }

  bool read_fraction() {
    if (!rest_.starts_with(mark_)) return integer_digits_ > 0;
    rest_.remove_prefix(1);
    number_.is_plain = false;
    number_.has_mark = true;
    number_.scale = read_digits();
    return number_.scale > 0;
  }

  bool read_exponent() {
    if (rest_.empty() || lower(rest_.front()) != 'e') return true;
    rest_.remove_prefix(1);
    const bool is_negative = take(rest_, "-");
    const bool has_sign = is_negative || take(rest_, "+");
    uint16_t exponent = 0;
    const auto [end, error] = std::from_chars(rest_.begin(), rest_.end(), exponent);
    if (error != std::errc{} || exponent > kLargestExponent) return false;
    rest_ = {end, rest_.end()};
    number_.is_plain = false;
    number_.is_code |= !has_sign && !number_.has_mark;
    number_.scale += is_negative ? exponent : -exponent;
    return true;
  }

  static constexpr std::array<std::string_view, 5> kSymbols{"$", "€", "£", "¥", "₹"};
  static constexpr size_t kLargestExponent = 4000;  // twice that is within numeric's range

  std::string_view rest_;
  char mark_;
  std::string_view other_mark_;
  Number& number_;
  int integer_digits_ = 0;
  bool has_plus_ = false;
  bool is_bracket_open_ = false;
};

// Most numbers are just digits, perhaps around a mark. This reads them as NumberParser would.
bool parse_unsigned(std::string_view text, char mark, Number& number) {
  if (text.empty() || text.size() > Number::kMostDigits || !is_digit(text.front())) return false;
  int length = 0;
  size_t mark_at = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    if (is_digit(text[i])) {
      number.buffer[length] = text[i];
      length += length > 0 || text[i] != '0' ? 1 : 0;
    } else if (text[i] != mark || std::exchange(mark_at, i) != 0 || i + 1 == text.size()) {
      return false;
    }
  }
  number.form = Number::Form::Finite;
  number.is_negative = false;
  number.has_mark = mark_at != 0;
  number.is_plain = mark_at == 0;
  number.is_code = text[0] == '0' && text.size() > 1 && mark_at != 1;
  number.scale = mark_at == 0 ? 0 : static_cast<int>(text.size() - mark_at - 1);
  number.length = length;
  number.currency = {};
  return true;
}

using NumberText = std::array<char, Number::kMostDigits + 16>;

std::string_view print_finite(const Number& number, NumberText& text) {
  char* end = text.data();
  if (number.is_negative) *end++ = '-';
  end = std::ranges::copy(number.length == 0 ? "0" : number.digits(), end).out;
  *end++ = 'e';
  return {text.data(), std::to_chars(end, text.end(), -number.scale).ptr};
}

template <typename Float>
std::optional<Float> nearest(const Number& number) {
  using Limits = std::numeric_limits<Float>;
  if (number.form == Number::Form::NaN) return Limits::quiet_NaN();
  if (number.form == Number::Form::Infinite) {
    return number.is_negative ? -Limits::infinity() : Limits::infinity();
  }
  NumberText buffer;
  const std::string_view text = print_finite(number, buffer);
  Float value = 0;
  if (std::from_chars(text.begin(), text.end(), value).ec != std::errc{}) return std::nullopt;
  return value;
}

std::string_view significant(const Number& number) {
  return number.digits().substr(0, number.digits().find_last_not_of('0') + 1);
}

}  // namespace

int Number::needed_scale() const {
  if (scale <= 0 || length == 0) return 0;
  return std::max(scale - (length - static_cast<int>(significant(*this).size())), 0);
}

std::optional<int64_t> Number::to_integer() const {
  const int count = integer_digits();
  if (form != Form::Finite || count > std::numeric_limits<uint64_t>::digits10 ||
      needed_scale() > 0) {
    return std::nullopt;
  }
  uint64_t size = 0;
  for (int i = 0; i < count; ++i) size = (size * 10) + (i < length ? buffer[i] - '0' : 0);
  if (size > uint64_t{INT64_MAX} + (is_negative ? 1 : 0)) return std::nullopt;
  return static_cast<int64_t>(is_negative ? 0 - size : size);
}

std::optional<double> Number::to_double() const { return nearest<double>(*this); }

std::optional<float> Number::to_float() const { return nearest<float>(*this); }

bool Number::survives_as_double() const {
  using Limits = std::numeric_limits<double>;
  if (length <= Limits::digits10 && std::abs(scale) < -Limits::min_exponent10 - length) return true;
  const std::optional<double> value = to_double();
  if (!value) return false;
  NumberText text;
  const char* end =
      std::to_chars(text.data(), text.end(), *value, std::chars_format::scientific).ptr;
  Number shown;
  return parse_number({text.data(), end}, DecimalMark::Point, shown) &&
         significant(shown) == significant(*this);
}

std::string Number::to_text() const {
  if (form == Form::NaN) return "NaN";
  if (form == Form::Infinite) return is_negative ? "-Infinity" : "Infinity";
  NumberText text;
  return std::string(print_finite(*this, text));
}

bool parse_number(std::string_view text, DecimalMark mark, Number& number) {
  return parse_unsigned(text, mark == DecimalMark::Point ? '.' : ',', number) ||
         NumberParser(text, mark, number).parse();
}

}  // namespace tarn::cli::importing
