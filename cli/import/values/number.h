// Numbers as people and programs write them, with every digit.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace tarn::cli::importing {

enum class DecimalMark : uint8_t { Point, Comma };

// Its value is digits() times ten to the power of -scale.
struct Number {
  enum class Form : uint8_t { Finite, NaN, Infinite };
  static constexpr int kMostDigits = 200;

  Form form = Form::Finite;
  bool is_negative = false;
  bool is_plain = false;  // digits and a sign only
  bool is_code = false;   // as 007, +4915112345 and 12E3 are, which are better left as text
  bool has_mark = false;  // a point or a comma, whichever it stood for
  int scale = 0;
  std::string_view currency;  // its symbol, which outlives the text
  int length = 0;
  std::array<char, kMostDigits> buffer;

  // Without leading zeros, so zero has none.
  [[nodiscard]] std::string_view digits() const { return {buffer.data(), size_t(length)}; }
  [[nodiscard]] int integer_digits() const { return length == 0 ? 0 : std::max(length - scale, 0); }
  // The scale without trailing zeros; never negative.
  [[nodiscard]] int needed_scale() const;

  // Nothing if it has a fraction or is out of range.
  [[nodiscard]] std::optional<int64_t> to_integer() const;
  // The nearest one, or nothing if it is out of range.
  [[nodiscard]] std::optional<double> to_double() const;
  [[nodiscard]] std::optional<float> to_float() const;
  // Whether a double would show the same value again.
  [[nodiscard]] bool survives_as_double() const;

  // As PostgreSQL reads it.
  [[nodiscard]] std::string to_text() const;
};

// Takes thousands separators, exponents, a currency symbol, and the accountants' (5) and 5-.
// Spaces around the text must be gone.
[[nodiscard]] bool parse_number(std::string_view text, DecimalMark mark, Number& number);

}  // namespace tarn::cli::importing
