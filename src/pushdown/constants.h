// The values of expressions that read no row, such as parameters and now().
#pragma once

#include "pg/server.h"

namespace tarn::pushdown {

// For the planner: a parameter's value where it has one, else NULL, which every rule accepts.
[[nodiscard]] NullableDatum guess_constant(Expr* expression, ParamListInfo parameters);

// Allocates in the current memory context. Where the node does not run, as under EXPLAIN, what
// would need a subplan or a missing parameter is NULL.
// An error is a Refusal, since PostgreSQL might never have computed the expression.
[[nodiscard]] NullableDatum compute_constant(Expr* expression, bool is_conditional, PlanState* node,
                                             bool is_running);

}  // namespace tarn::pushdown
