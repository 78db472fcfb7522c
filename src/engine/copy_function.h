// tarn_copy_text and tarn_copy_double give their argument in a vector that nothing else refers to.
//
// In 1.5.1 the columns that stand for one constant NULL share their mask of NULLs, and flattening
// one of them can clear bits of another. The C API flattens an aggregate's arguments in place,
// where the next grouping set would then read rows that hold no value.
#pragma once

#include "engine/handle.h"

namespace tarn::engine {

void register_copy_functions(duckdb_connection connection);

}  // namespace tarn::engine
