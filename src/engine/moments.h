// Variances and regressions of doubles by the method of Youngs and Cramer, as PostgreSQL has them.
// Like its sums, their last digits depend on the order of the rows. What is not finite is an error.
//
//   tarn_squares(x)                                       the sum of squared deviations from the
//   mean tarn_regr_sxx(y, x), tarn_regr_sxy(y, x)              the same of x, and of the products,
//   over pairs
#pragma once

#include "engine/handle.h"

namespace tarn::engine {

void register_moments(duckdb_connection connection);

}  // namespace tarn::engine
