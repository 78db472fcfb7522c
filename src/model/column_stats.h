// What is known of a column's values in a file, a batch or a table.
#pragma once

#include <cstdint>
#include <optional>

#include "model/batch.h"
#include "model/scalar.h"

namespace tarn {

// The sizes of the finite numbers in a NumericText column.
struct Digits {
  int before_point = 0;
  int min_scale = 0;
  int max_scale = 0;

  bool operator==(const Digits&) const = default;
};

struct ColumnStats {
  int64_t rows = 0;
  int64_t nulls = 0;
  // Bounds, not always values. They leave out NaN, and are absent when unknown.
  std::optional<Scalar> min;
  std::optional<Scalar> max;
  bool has_nan = false;  // for NumericText, infinities too
  bool has_negative_zero = false;
  bool has_irregular = false;  // some values are only in the exact field
  std::optional<Digits> digits;

  bool operator==(const ColumnStats&) const = default;

  // What rules nothing out.
  [[nodiscard]] static ColumnStats unknown() { return {.rows = 2, .nulls = 1, .has_nan = true}; }

  [[nodiscard]] bool has_values() const { return rows > nulls; }
  void merge(const ColumnStats& other);
};

[[nodiscard]] ColumnStats measure(const Batch& batch, size_t column);

}  // namespace tarn
