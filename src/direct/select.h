// Runs a simple query over few rows of one table, without the engine. See README.md.
#pragma once

#include <optional>

#include "direct/budget.h"
#include "model/column_stats.h"
#include "sqlgen/ir.h"

namespace tarn::direct {

// Some rows of the table. Its columns go by their attribute numbers.
struct Part {
  Rows rows;
  // These two may be empty.
  std::function<bool(size_t row)> is_deleted;
  std::function<ColumnStats(int column)> stats;
};

struct Answer {
  size_t rows = 0;
  std::vector<ColumnPtr> columns;
};

using TypeOf = std::function<Type(int column)>;

// Nothing where the engine has to run it. Without parts that tells whether its form allows it, and
// the types of its columns.
[[nodiscard]] std::optional<Answer> run(const ir::Select& select, const TypeOf& type_of,
                                        std::vector<Part> parts, Poll poll);

}  // namespace tarn::direct
