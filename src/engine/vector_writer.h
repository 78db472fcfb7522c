// Tarn's types and columns in the engine's form.
#pragma once

#include "engine/handle.h"
#include "model/column.h"

namespace tarn::engine {

[[nodiscard]] LogicalType logical_type(Type type);

// Fills the first `rows` of `vector`. Long strings are not copied: they point into `column`.
void write_vector(const Column& column, size_t rows, duckdb_vector vector);

void set_null(duckdb_vector vector, size_t row);

}  // namespace tarn::engine
