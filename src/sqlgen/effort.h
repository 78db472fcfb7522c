// Estimates how long the engine would plan a query.
//
// Planning cannot be cancelled, takes memory outside the engine's limit, and in places grows much
// faster than the query. So one that would take over about two seconds is never handed over.
#pragma once

#include "sqlgen/ir.h"

namespace tarn::sqlgen {

[[nodiscard]] bool is_quick_to_plan(const ir::Select& select);

}  // namespace tarn::sqlgen
