// Prints the IR as engine SQL.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "sqlgen/ir.h"

namespace tarn::sqlgen {

// `tables` holds the SQL of each ir::Table, whose columns must be named c<number>. Nothing if the
// text grows unreasonably long, as it can where guards that repeat their operand are nested, or if
// the engine would take too long to plan the query.
[[nodiscard]] std::optional<std::string> print(const ir::Select& select,
                                               std::span<const std::string> tables);
[[nodiscard]] std::optional<std::string> print(const ir::Expr& expression);

}  // namespace tarn::sqlgen
