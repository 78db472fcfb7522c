// Chooses the data files that a scan must open.
//
// A file is skipped only on proof: one kept in error costs time, one dropped in error loses rows.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "model/column_stats.h"
#include "model/scalar.h"

namespace tarn {

enum class Comparison : uint8_t { Less, LessOrEqual, Equal, GreaterOrEqual, Greater, NotEqual };

// The comparison that holds with its operands swapped.
[[nodiscard]] Comparison mirrored(Comparison comparison);

// The comparison that holds of two values exactly where this one does not.
[[nodiscard]] Comparison opposite(Comparison comparison);

[[nodiscard]] bool may_compare(const ColumnStats& stats, Comparison comparison,
                               const Scalar& value);

// Something that every row of interest satisfies.
struct Condition {
  enum class Test : uint8_t { Compare, IsNull, IsNotNull, All, Any };

  Test test = Test::All;
  int column = 0;
  Comparison comparison = Comparison::Equal;
  Scalar value;  // in the column's type; never NaN
  std::vector<Condition> parts;
};

[[nodiscard]] bool may_match(const Condition& condition,
                             const std::function<ColumnStats(int column)>& stats_of);

}  // namespace tarn
