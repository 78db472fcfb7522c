#include "base/decimal.h"

#include <gtest/gtest.h>

#include <random>

namespace tarn {
namespace {

Decimal number(std::string_view text) { return parse_decimal(text).value(); }

std::string quotient(std::string_view dividend, std::string_view divisor) {
  return divide(number(dividend), number(divisor)).transform(format_decimal).value_or("none");
}

TEST(Decimal, CountsDigitsAtEachPowerOfTen) {
  for (int n = 0; n < kMaxDigits; ++n) {
    EXPECT_EQ(count_digits(kPowersOfTen[n] - 1), n);
    EXPECT_EQ(count_digits(-kPowersOfTen[n]), n + 1);
  }
}

TEST(Decimal, TextKeepsSignAndScale) {
  for (const char* text : {"0", "0.00", "-0.05", "1.50", "-99999999999999999999999999999999999999",
                           "0.00000000000000000000000000000000000001"}) {
    EXPECT_EQ(format_decimal(number(text)), text);
  }
}

TEST(Decimal, ReadsOnlyPlainNotationThatFits) {
  for (const char* text : {"", "-", ".", "1.2.3", "1e5", "+1", " 1", "NaN"}) {
    EXPECT_FALSE(parse_decimal(text)) << text;
  }
  EXPECT_FALSE(parse_decimal("1" + std::string(kMaxDigits, '0')));
  EXPECT_FALSE(parse_decimal("0." + std::string(kMaxDigits, '0') + "1"));
}

TEST(Decimal, RescalesOnlyWithoutLoss) {
  EXPECT_EQ(rescale(number("-1.50"), 1), -15);
  EXPECT_EQ(rescale(number("1"), 37), kPowersOfTen[37]);
  EXPECT_EQ(rescale(number("0"), 100), 0);
  EXPECT_FALSE(rescale(number("1.55"), 1));
  EXPECT_FALSE(rescale(number("1"), 38));
}

TEST(Decimal, DividesAsPostgresPrints) {
  EXPECT_EQ(quotient("1", "3"), "0.33333333333333333333");
  EXPECT_EQ(quotient("-2", "3"), "-0.66666666666666666667");
  EXPECT_EQ(quotient("10", "4"), "2.5000000000000000");
  EXPECT_EQ(quotient("100000", "-3"), "-33333.333333333333");
  EXPECT_EQ(quotient("0", "5"), "0.00000000000000000000");
  EXPECT_EQ(quotient("-100000000000000000001", "2"), "-50000000000000000001");
}

TEST(Decimal, GivesNoQuotientThatItCannotHold) {
  EXPECT_EQ(quotient("1", "0.00"), "none");
  EXPECT_EQ(quotient(std::string(kMaxDigits, '9'), "0.1"), "none");
}

TEST(Decimal, QuotientIsWithinHalfOfItsLastPlace) {
  std::mt19937_64 random(1);
  const auto operand = [&] {
    const Int128 size = 1 + (random() % kPowersOfTen[1 + (random() % 8)]);
    return Decimal{random() % 2 == 0 ? size : -size, static_cast<int>(random() % 4)};
  };
  for (int trial = 0; trial < 20'000; ++trial) {
    const Decimal a = operand();
    const Decimal b = operand();
    const Decimal q = divide(a, b).value();
    const Int128 exact = a.unscaled * kPowersOfTen[q.scale + b.scale - a.scale];
    ASSERT_LE(2 * magnitude(exact - (q.unscaled * b.unscaled)), magnitude(b.unscaled))
        << format_decimal(a) << " / " << format_decimal(b);
  }
}

}  // namespace
}  // namespace tarn
