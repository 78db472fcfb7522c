// GROUP BY, and the aggregates over it.
#pragma once

#include "direct/expression.h"

namespace tarn::direct {

// Rows mostly come in the order of their keys, so they are taken in runs that have equal ones.
// Groups are numbered in the order in which they first appear.
struct Groups {
  Places run_ends;
  Places of_run;
  Places first_rows;  // without keys there is one group, even of no rows
};

[[nodiscard]] Groups group_by(std::span<const ColumnPtr> keys, size_t rows);

// One value for each group.
[[nodiscard]] ColumnPtr aggregate(const ir::Expr& expression, const Scope& scope,
                                  const Groups& groups);

}  // namespace tarn::direct
