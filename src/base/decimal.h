// Fixed-point numbers of up to 38 digits: an unscaled 128-bit integer and a scale.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

namespace tarn {

using Int128 = __int128;
using UInt128 = unsigned __int128;

inline constexpr int kMaxDigits = 38;

inline constexpr auto kPowersOfTen = [] {
  std::array<Int128, kMaxDigits + 1> powers{1};
  for (size_t n = 1; n < powers.size(); ++n) powers[n] = powers[n - 1] * 10;
  return powers;
}();

struct Decimal {
  Int128 unscaled = 0;
  int scale = 0;

  bool operator==(const Decimal&) const = default;
};

[[nodiscard]] constexpr Int128 magnitude(Int128 value) { return value < 0 ? -value : value; }

// Decimal digits in `value`; zero has none.
[[nodiscard]] int count_digits(Int128 value);

// The unscaled value at another scale, if that loses no digit and fits.
[[nodiscard]] std::optional<Int128> rescale(Decimal value, int scale);

[[nodiscard]] std::string format_decimal(Decimal value);

// Reads plain notation only: an optional minus, digits and an optional point.
[[nodiscard]] std::optional<Decimal> parse_decimal(std::string_view text);

// The scale that PostgreSQL gives a numeric quotient: at least 16 significant digits, judged from
// the operands' leading base-10000 digits, and no less than either operand's scale.
[[nodiscard]] int quotient_scale(Decimal dividend, Decimal divisor);

// The quotient, rounded half away from zero as PostgreSQL does. Nothing if the divisor is zero or
// the digits do not fit.
[[nodiscard]] std::optional<Decimal> divide(Decimal dividend, Decimal divisor);

// The square root, rounded to the same scale. Nothing if the value is negative or the digits do not
// fit.
[[nodiscard]] std::optional<Decimal> square_root(Decimal value);

}  // namespace tarn
