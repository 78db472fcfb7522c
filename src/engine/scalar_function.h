#pragma once

#include <span>

#include "engine/vector_writer.h"

namespace tarn::engine {

// `body` is given flat vectors, and must make the result NULL where an argument is.
inline void define_function(duckdb_connection connection, const char* name,
                            std::span<const duckdb_type> parameters, Type result,
                            duckdb_scalar_function_t body) {
  const Handle<duckdb_scalar_function, duckdb_destroy_scalar_function> function(
      duckdb_create_scalar_function());
  duckdb_scalar_function_set_name(function.get(), name);
  for (const duckdb_type parameter : parameters) {
    duckdb_scalar_function_add_parameter(function.get(),
                                         LogicalType(duckdb_create_logical_type(parameter)).get());
  }
  duckdb_scalar_function_set_return_type(function.get(), logical_type(result).get());
  duckdb_scalar_function_set_function(function.get(), body);
  if (duckdb_register_scalar_function(connection, function.get()) == DuckDBError) {
    throw EngineError(DUCKDB_ERROR_INVALID, name);
  }
}

}  // namespace tarn::engine
