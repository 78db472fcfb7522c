// Floating-point arithmetic that fails where PostgreSQL's does; the engine's own gives infinity or
// zero. All take doubles.
//
//   tarn_add, tarn_subtract, tarn_multiply, tarn_divide
//   tarn_ln, tarn_log10, tarn_exp, tarn_power  by the C library that the server uses; they also
//                 fail on some values that PostgreSQL has a special answer for
//   tarn_rint     rounds half to even
//   tarn_to_real  narrows to a FLOAT
#pragma once

#include "engine/handle.h"

namespace tarn::engine {

void register_float_functions(duckdb_connection connection);

}  // namespace tarn::engine
