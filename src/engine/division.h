// PostgreSQL's numeric division as engine functions; the engine's own divides in floating point.
//
//   tarn_quotient(a, a_scale, b, b_scale, scale)  a / b times 10^scale, as a DECIMAL(38,0)
//   tarn_quotient_scale(a, a_scale, b, b_scale)   the digits that PostgreSQL shows after the point
//   tarn_root(a, a_scale)                         the square root at a_scale, unscaled like a
//
// a and b are decimals of any width, and a_scale and b_scale the digits that PostgreSQL shows of
// them. A zero divisor, or a quotient that needs more than `scale` or 38 digits, is an error.
#pragma once

#include "engine/handle.h"

namespace tarn::engine {

void register_division(duckdb_connection connection);

}  // namespace tarn::engine
