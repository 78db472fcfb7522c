// Computes an expression of the IR for all rows at once.
#pragma once

#include <string>

#include "direct/budget.h"
#include "model/column_stats.h"
#include "sqlgen/ir.h"

namespace tarn::direct {

// The one FROM item of a query.
struct Scope {
  int alias;
  const Rows& rows;
  Budget& budget;
};

[[nodiscard]] ColumnPtr evaluate(const ir::Expr& expression, const Scope& scope);

// Whether the statistics of the rows prove that.
[[nodiscard]] bool is_true_of_all(const ir::Expr& condition, const Scope& scope,
                                  const std::function<ColumnStats(int column)>& stats_of);

// What a kernel gets. An argument is computed each time that it is asked for.
struct Call {
  const std::vector<ir::Expr>& arguments;
  const Scope& scope;

  [[nodiscard]] ColumnPtr operator[](size_t index) const {
    return evaluate(arguments.at(index), scope);
  }

  // These decline an argument that is of another type, or no constant other than NULL.
  [[nodiscard]] ColumnPtr of_kind(size_t index, Kind kind) const;
  [[nodiscard]] const ir::Literal& constant(size_t index) const;
  [[nodiscard]] int64_t integer(size_t index) const;
  [[nodiscard]] const std::string& bytes(size_t index) const;
};

// The arguments of an expression, which must be a call of this pattern.
[[nodiscard]] const std::vector<ir::Expr>& arguments_of(const ir::Expr& expression,
                                                        std::string_view pattern);

}  // namespace tarn::direct
