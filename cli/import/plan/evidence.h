// What the values of a column are, and the type that holds them all.
#pragma once

#include <array>
#include <bitset>
#include <optional>
#include <string>

#include "import/values/column_type.h"
#include "import/values/number.h"

namespace tarn::cli::importing {

struct Example {
  size_t file = 0;
  int64_t line = 0;
  std::string excerpt;
};

enum class ValueKind : uint8_t { Number, Dated, Time, Boolean, Uuid, Json, Text };

struct NumberShape {
  int integer_digits = 0;
  int scale = 0;
  bool fits_bigint = true;
  bool fits_double = true;
  bool has_nan = false;
  bool has_infinity = false;

  void add(const Number& number);
  void merge(const NumberShape& other);
};

struct Evidence {
  struct Values {
    int64_t count = 0;
    Example first;
  };

  std::array<Values, 7> kinds;
  int64_t markers = 0;  // such as NA, which are of no kind
  std::string first_marker;
  // A value that is of its kind, but written otherwise than the rest.
  std::optional<Example> misfit;

  NumberShape numbers;
  int64_t nans = 0;  // these two count as numbers, but also turn up among other kinds
  int64_t infinities = 0;
  std::optional<Example> code;
  bool has_only_digit_strings = true;  // among the numbers, in a format that has real ones

  bool has_time_of_day = false;
  bool has_short_years = false;
  bool has_cut_times = false;
  std::optional<Example> zoned;
  std::optional<Example> unzoned;
  std::bitset<128> years;  // modulo its size

  bool has_clear_time = false;  // not just the likes of 1:30
  std::bitset<2> booleans;      // a word, or both t and f

  [[nodiscard]] Values& operator[](ValueKind kind) { return kinds[static_cast<size_t>(kind)]; }
  [[nodiscard]] const Values& operator[](ValueKind kind) const {
    return kinds[static_cast<size_t>(kind)];
  }

  void merge(const Evidence& other);
};

struct Inference {
  ColumnType type;
  // Of a text column that is mostly something else: the first value that is not, and that type.
  std::optional<Example> stray;
  std::string likely_type;
};

[[nodiscard]] Inference infer_type(const Evidence& evidence);

}  // namespace tarn::cli::importing
