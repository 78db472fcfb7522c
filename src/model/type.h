// The types that files and the engine know. convert/ maps PostgreSQL's types onto them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>

#include "base/bytes.h"
#include "base/decimal.h"

namespace tarn {

enum class Kind : uint8_t {
  Boolean,
  Int16,
  Int32,
  Int64,
  Float32,
  Float64,
  Decimal,
  Date,         // days since 1970
  Time,         // microseconds since midnight
  Timestamp,    // microseconds since 1970
  TimestampTz,  // the same, in UTC
  Uuid,         // a 128-bit integer with the top bit flipped, so that it sorts as its bytes do
  Interval,
  Text,
  Json,
  NumericText,  // a number of any size and scale, written out
  Blob,
};

struct Type {
  Kind kind = Kind::Blob;
  int precision = 0;  // of a Decimal
  int scale = 0;
  bool is_list = false;  // a one-dimensional list of the above

  bool operator==(const Type&) const = default;

  [[nodiscard]] Type element() const { return {kind, precision, scale}; }
  [[nodiscard]] bool is(Kind scalar) const { return kind == scalar && !is_list; }
  [[nodiscard]] bool is_integer() const {
    return is(Kind::Int16) || is(Kind::Int32) || is(Kind::Int64);
  }
  [[nodiscard]] bool is_float() const { return is(Kind::Float32) || is(Kind::Float64); }
  [[nodiscard]] bool is_string() const {
    return is(Kind::Text) || is(Kind::Json) || is(Kind::NumericText) || is(Kind::Blob);
  }

  // Bytes that one value takes; 0 for strings and lists.
  [[nodiscard]] size_t width() const;

  // The name in axe_catalog.pga_column.
  [[nodiscard]] std::string catalog_name() const;
  [[nodiscard]] static Type from_catalog_name(std::string_view name);
};

// Decimals up to this precision are 64-bit integers in the engine, and several times faster.
inline constexpr int kMaxNarrowDigits = 18;

// The negatives of these are -infinity.
inline constexpr int32_t kInfiniteDate = std::numeric_limits<int32_t>::max();
inline constexpr int64_t kInfiniteTimestamp = std::numeric_limits<int64_t>::max();

inline constexpr int64_t kMicrosPerSecond = 1'000'000;
inline constexpr int64_t kMicrosPerDay = 86'400 * kMicrosPerSecond;

// The engine counts from 1970, and PostgreSQL from 2000.
inline constexpr int32_t kEpochShiftDays = 10'957;
inline constexpr int64_t kEpochShiftMicros = kEpochShiftDays * kMicrosPerDay;

// Rounds down, before the epoch too.
[[nodiscard]] constexpr int64_t day_of_micros(int64_t micros) {
  return (micros / kMicrosPerDay) - (micros % kMicrosPerDay < 0 ? 1 : 0);
}

// Parquet's own INTERVAL drops microseconds and signs, so this is stored as a struct.
struct IntervalParts {
  int32_t months;
  int32_t days;
  int64_t micros;
};

// A column of a Parquet file.
struct Field {
  int id = 0;
  std::string name;
  Type type;

  bool operator==(const Field&) const = default;
};

// A column's field id is its attribute number, at most 1600. Slots above that name what belongs to
// the column: the parts of a list or struct, and its *exact* field, which holds the values that
// its type cannot.
enum class FieldSlot : uint8_t { Exact = 1, Element, Months, Days, Micros };

[[nodiscard]] constexpr int field_id(int column, FieldSlot slot) {
  constexpr int kIdsPerSlot = 2000;
  return (kIdsPerSlot * static_cast<int>(slot)) + column;
}

// The value at `index` of an array of signed integers that are `width` bytes wide.
[[nodiscard]] inline Int128 load_integer(const void* array, size_t index, size_t width) {
  switch (width) {
    case 1:
      return load<bool>(array, index) ? 1 : 0;
    case 2:
      return load<int16_t>(array, index);
    case 4:
      return load<int32_t>(array, index);
    case 8:
      return load<int64_t>(array, index);
    default:
      return load<Int128>(array, index);
  }
}

[[nodiscard]] Int128 uuid_from_bytes(std::string_view bytes);
[[nodiscard]] UInt128 uuid_bytes(Int128 uuid);  // in memory order

}  // namespace tarn
