#include "import/plan/evidence.h"

#include <algorithm>

#include "base/format.h"
#include "model/type.h"

namespace tarn::cli::importing {
namespace {

// Wider than the values need, so that later files fit too. It costs no space in Parquet.
std::string number_type(const NumberShape& shape) {
  constexpr int kMostDecimalsOfAmounts = 12;
  // pandas writes 12.0 in a column of whole numbers that has a gap; 12.00 is an amount.
  if (shape.scale <= 1 && shape.fits_bigint && !shape.has_nan && !shape.has_infinity) {
    return "bigint";
  }
  const int digits = shape.integer_digits + shape.scale;
  if (shape.fits_double && (shape.scale > kMostDecimalsOfAmounts || digits > kMaxDigits)) {
    return "double precision";
  }
  if (digits > kMaxDigits || shape.has_infinity) return "numeric";
  return fmt("numeric({},{})", digits <= kMaxNarrowDigits ? kMaxNarrowDigits : kMaxDigits,
             shape.scale);
}

std::string type_of_kind(ValueKind kind, const Evidence& evidence) {
  switch (kind) {
    case ValueKind::Number:
      return evidence.code || evidence.has_only_digit_strings ? "text"
                                                              : number_type(evidence.numbers);
    case ValueKind::Dated:
      return evidence.zoned ? "timestamptz" : evidence.has_time_of_day ? "timestamp" : "date";
    case ValueKind::Time:
      return evidence.has_clear_time ? "time" : "text";
    case ValueKind::Boolean:
      return evidence.booleans.all() ? "boolean" : "text";
    case ValueKind::Uuid:
      return "uuid";
    case ValueKind::Json:
      return "jsonb";
    case ValueKind::Text:
      return "text";
  }
  std::unreachable();
}

}  // namespace

void NumberShape::add(const Number& number) {
  has_nan |= number.form == Number::Form::NaN;
  has_infinity |= number.form == Number::Form::Infinite;
  integer_digits = std::max(integer_digits, number.integer_digits());
  scale = std::max(scale, number.scale);
  if (fits_bigint && (number.scale > 0 || number.integer_digits() > kMaxNarrowDigits)) {
    fits_bigint = number.to_integer().has_value();
  }
  fits_double = fits_double && number.survives_as_double();
}

void NumberShape::merge(const NumberShape& other) {
  integer_digits = std::max(integer_digits, other.integer_digits);
  scale = std::max(scale, other.scale);
  fits_bigint &= other.fits_bigint;
  fits_double &= other.fits_double;
  has_nan |= other.has_nan;
  has_infinity |= other.has_infinity;
}

void Evidence::merge(const Evidence& other) {
  for (size_t i = 0; i < kinds.size(); ++i) {
    if (kinds[i].count == 0) kinds[i].first = other.kinds[i].first;
    kinds[i].count += other.kinds[i].count;
  }
  for (const auto example :
       {&Evidence::misfit, &Evidence::code, &Evidence::zoned, &Evidence::unzoned}) {
    if (!(this->*example)) this->*example = other.*example;
  }
  if (markers == 0) first_marker = other.first_marker;
  markers += other.markers;
  numbers.merge(other.numbers);
  nans += other.nans;
  infinities += other.infinities;
  has_only_digit_strings &= other.has_only_digit_strings;
  has_time_of_day |= other.has_time_of_day;
  has_short_years |= other.has_short_years;
  has_cut_times |= other.has_cut_times;
  years |= other.years;
  has_clear_time |= other.has_clear_time;
  booleans |= other.booleans;
}

Inference infer_type(const Evidence& evidence) {
  if (evidence[ValueKind::Json].count > 0) return {ColumnType::named("jsonb")};
  auto kinds = evidence.kinds;
  int64_t& numbers = kinds[static_cast<size_t>(ValueKind::Number)].count;
  const bool is_dated = evidence[ValueKind::Dated].count > 0;
  if (numbers == evidence.nans + (is_dated ? evidence.infinities : 0)) numbers = 0;

  const auto* most = std::ranges::max_element(kinds, {}, &Evidence::Values::count);
  if (most->count == 0) return {ColumnType::named("text")};
  const std::string type = type_of_kind(static_cast<ValueKind>(most - kinds.begin()), evidence);
  std::optional<Example> stray = evidence.misfit;
  for (const Evidence::Values& other : kinds) {
    const auto place = [](const Example& example) { return std::pair(example.file, example.line); };
    if (&other == most || other.count == 0) continue;
    if (!stray || place(other.first) < place(*stray)) stray = other.first;
  }
  if (!stray || type == "text") return {ColumnType::named(type)};
  return {ColumnType::named("text"), stray, type};
}

}  // namespace tarn::cli::importing
