#include "convert/numeric.h"

#include "base/bytes.h"

namespace tarn {
namespace {

// A numeric is a header and base-10000 digits; the first counts 10000^weight.
constexpr int kBase = 10'000;
constexpr int kDecimalsPerDigit = 4;

constexpr unsigned kFormatMask = 0xC000;
constexpr unsigned kLongNegative = 0x4000;
constexpr unsigned kShort = 0x8000;
constexpr unsigned kSpecial = 0xC000;
constexpr unsigned kLongScaleMask = 0x3FFF;
constexpr unsigned kShortNegative = 0x2000;
constexpr unsigned kShortScaleMask = 0x1F80;
constexpr unsigned kShortScaleShift = 7;
constexpr unsigned kShortWeightSign = 0x0040;
constexpr unsigned kShortWeightMask = 0x003F;

struct Header {
  bool negative;
  int scale;
  int weight;
  size_t words;
};

Header read_header(const char* words) {
  const unsigned first = load<uint16_t>(words);
  if ((first & kFormatMask) != kShort) {
    return {(first & kFormatMask) == kLongNegative, static_cast<int>(first & kLongScaleMask),
            load<int16_t>(words, 1), 2};
  }
  return {(first & kShortNegative) != 0,
          static_cast<int>((first & kShortScaleMask) >> kShortScaleShift),
          static_cast<int>(first & kShortWeightMask) - static_cast<int>(first & kShortWeightSign),
          1};
}

// The least significant digit first. Returns how many there are.
template <typename Unsigned>
int split_digits(Unsigned rest, int scale, std::span<int16_t> digits) {
  int count = 0;
  if (const int partial = scale % kDecimalsPerDigit; partial != 0) {
    const auto unit = static_cast<Unsigned>(kPowersOfTen[partial]);
    digits[count++] = static_cast<int16_t>(rest % unit * (kBase / unit));
    rest /= unit;
  }
  for (; rest > 0; rest /= kBase) digits[count++] = static_cast<int16_t>(rest % kBase);
  return count;
}

}  // namespace

std::optional<Decimal> numeric_to_decimal(std::string_view payload) {
  const char* words = &payload.front();
  if ((load<uint16_t>(words) & kFormatMask) == kSpecial) return std::nullopt;
  const Header header = read_header(words);
  if (header.scale > kMaxDigits) return std::nullopt;

  Int128 unscaled = 0;
  int place = (header.weight * kDecimalsPerDigit) + header.scale;  // of the digit's last decimal
  for (size_t i = header.words; i < payload.size() / 2; ++i, place -= kDecimalsPerDigit) {
    const auto digit = load<int16_t>(words, i);
    if (place <= -kDecimalsPerDigit) return std::nullopt;
    if (place < 0) {
      unscaled += digit / static_cast<int>(kPowersOfTen[-place]);
    } else if (place > kMaxDigits - kDecimalsPerDigit && place + count_digits(digit) > kMaxDigits) {
      return std::nullopt;
    } else {
      unscaled += digit * kPowersOfTen[place];
    }
  }
  return Decimal{header.negative ? -unscaled : unscaled, header.scale};
}

Datum decimal_to_numeric(Decimal value) {
  std::array<int16_t, (kMaxDigits / kDecimalsPerDigit) + 3> digits{};
  const auto size = static_cast<UInt128>(magnitude(value.unscaled));
  int count = 0;
  if (size > UINT64_MAX) {
    count = split_digits(size, value.scale, digits);
  } else if (size > 0) {
    count = split_digits(static_cast<uint64_t>(size), value.scale, digits);
  }
  const int fraction = (value.scale + kDecimalsPerDigit - 1) / kDecimalsPerDigit;
  const int weight = count == 0 ? 0 : count - 1 - fraction;
  int last = 0;
  while (last < count && digits[last] == 0) ++last;

  const size_t bytes = VARHDRSZ + (sizeof(int16_t) * (1 + count - last));
  auto* result = static_cast<varlena*>(palloc(bytes));
  SET_VARSIZE(result, bytes);
  const unsigned header = kShort | (value.unscaled < 0 ? kShortNegative : 0) |
                          (static_cast<unsigned>(value.scale) << kShortScaleShift) |
                          (static_cast<unsigned>(weight) & (kShortWeightSign | kShortWeightMask));
  store(VARDATA(result), 0, static_cast<uint16_t>(header));
  for (int i = count - 1; i >= last; --i) store(VARDATA(result), count - i, digits[i]);
  return PointerGetDatum(result);
}

}  // namespace tarn
