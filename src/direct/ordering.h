// ORDER BY, LIMIT and OFFSET.
#pragma once

#include "direct/expression.h"

namespace tarn::direct {

// The rows that the query returns, in their order.
[[nodiscard]] Places order_and_limit(const ir::Select& select, const Scope& scope);

}  // namespace tarn::direct
