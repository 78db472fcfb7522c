#include "base/decimal.h"

#include <algorithm>

namespace tarn {
namespace {

struct LeadingGroup {
  int weight = 0;  // the power of 10000
  Int128 digits = 0;
};

LeadingGroup leading_group(Decimal value) {
  if (value.unscaled == 0) return {};
  const Int128 size = magnitude(value.unscaled);
  const int exponent = count_digits(size) - 1 - value.scale;
  const int weight = exponent >= 0 ? exponent / 4 : (exponent - 3) / 4;
  const int shift = value.scale + (4 * weight);
  return {weight, shift >= 0 ? size / kPowersOfTen[shift] : size * kPowersOfTen[-shift]};
}

}  // namespace

int count_digits(Int128 value) {
  return static_cast<int>(std::ranges::upper_bound(kPowersOfTen, magnitude(value)) -
                          kPowersOfTen.begin());
}

std::optional<Int128> rescale(Decimal value, int scale) {
  if (value.unscaled == 0) return 0;
  const int shift = scale - value.scale;
  if (count_digits(value.unscaled) + shift > kMaxDigits || shift < -kMaxDigits) return std::nullopt;
  if (shift >= 0) return value.unscaled * kPowersOfTen[shift];
  if (value.unscaled % kPowersOfTen[-shift] != 0) return std::nullopt;
  return value.unscaled / kPowersOfTen[-shift];
}

std::string format_decimal(Decimal value) {
  std::string text;
  Int128 rest = magnitude(value.unscaled);
  for (int place = 0; rest > 0 || place <= value.scale; ++place, rest /= 10) {
    if (place == value.scale && place > 0) text += '.';
    text += static_cast<char>('0' + (rest % 10));
  }
  if (value.unscaled < 0) text += '-';
  std::ranges::reverse(text);
  return text;
}

std::optional<Decimal> parse_decimal(std::string_view text) {
  const bool negative = text.starts_with('-');
  Decimal value;
  bool past_point = false;
  bool has_digit = false;
  for (const char c : text.substr(negative ? 1 : 0)) {
    if (c == '.' && !past_point) {
      past_point = true;
      continue;
    }
    if (c < '0' || c > '9' || value.unscaled >= kPowersOfTen[kMaxDigits - 1]) return std::nullopt;
    value.unscaled = (value.unscaled * 10) + (c - '0');
    value.scale += past_point ? 1 : 0;
    has_digit = true;
  }
  if (!has_digit || value.scale > kMaxDigits) return std::nullopt;
  if (negative) value.unscaled = -value.unscaled;
  return value;
}

int quotient_scale(Decimal dividend, Decimal divisor) {
  constexpr int kSignificantDigits = 16;
  const LeadingGroup top = leading_group(dividend);
  const LeadingGroup bottom = leading_group(divisor);
  const int weight = top.weight - bottom.weight - (top.digits <= bottom.digits ? 1 : 0);
  return std::max({kSignificantDigits - (4 * weight), dividend.scale, divisor.scale});
}

std::optional<Decimal> divide(Decimal dividend, Decimal divisor) {
  const Int128 by = magnitude(divisor.unscaled);
  const int digits_per_step = kMaxDigits - count_digits(by);
  if (by == 0 || digits_per_step <= 0) return std::nullopt;

  // Long division, as many digits at a time as the remainder has room for.
  const int scale = quotient_scale(dividend, divisor);
  Int128 quotient = magnitude(dividend.unscaled) / by;
  Int128 remainder = magnitude(dividend.unscaled) % by;
  for (int left = scale - dividend.scale + divisor.scale; left > 0; left -= digits_per_step) {
    const int step = std::min(left, digits_per_step);
    if (count_digits(quotient) + step > kMaxDigits) return std::nullopt;
    remainder *= kPowersOfTen[step];
    quotient = (quotient * kPowersOfTen[step]) + (remainder / by);
    remainder %= by;
  }
  if (remainder * 2 >= by) ++quotient;
  if (count_digits(quotient) > kMaxDigits) return std::nullopt;
  const bool negative = (dividend.unscaled < 0) != (divisor.unscaled < 0);
  return Decimal{negative ? -quotient : quotient, scale};
}

std::optional<Decimal> square_root(Decimal value) {
  if (value.unscaled < 0) return std::nullopt;
  // The whole root of unscaled × 10^scale, by hand: two digits of that give one of the root.
  const auto digit = [&](int place) {
    place -= value.scale;
    return place >= 0 && place <= kMaxDigits ? value.unscaled / kPowersOfTen[place] % 10 : 0;
  };
  Int128 root = 0;
  Int128 remainder = 0;
  for (int pair = (count_digits(value.unscaled) + value.scale) / 2; pair >= 0; --pair) {
    if (root >= kPowersOfTen[kMaxDigits - 3]) return std::nullopt;
    remainder = (remainder * 100) + (digit((2 * pair) + 1) * 10) + digit(2 * pair);
    for (root *= 10; remainder > 2 * root; ++root) remainder -= (2 * root) + 1;
  }
  return Decimal{remainder > root ? root + 1 : root, value.scale};
}

}  // namespace tarn
