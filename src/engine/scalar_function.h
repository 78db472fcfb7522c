#pragma once

#include <span>

#include "engine/chunk.h"
#include "engine/vector_writer.h"

namespace tarn::engine {

[[nodiscard]] inline Vector argument_of(duckdb_data_chunk input, idx_t index) {
  return Vector(duckdb_data_chunk_get_vector(input, index));
}

inline void set_string(duckdb_vector vector, size_t row, std::string_view text) {
  duckdb_vector_assign_string_element_len(vector, row, text.begin(), text.size());
}

// The engine computes a volatile function just where the query has it.
enum class Volatility : uint8_t { Immutable, Volatile };

// `body` is given flat vectors, and must make the result NULL where an argument is.
inline void define_function(duckdb_connection connection, const char* name,
                            std::span<const duckdb_type> parameters, Type result,
                            duckdb_scalar_function_t body,
                            Volatility volatility = Volatility::Immutable) {
  const Handle<duckdb_scalar_function, duckdb_destroy_scalar_function> function(
      duckdb_create_scalar_function());
  duckdb_scalar_function_set_name(function.get(), name);
  for (const duckdb_type parameter : parameters) {
    duckdb_scalar_function_add_parameter(function.get(),
                                         LogicalType(duckdb_create_logical_type(parameter)).get());
  }
  duckdb_scalar_function_set_return_type(function.get(), logical_type(result).get());
  duckdb_scalar_function_set_function(function.get(), body);
  if (volatility == Volatility::Volatile) duckdb_scalar_function_set_volatile(function.get());
  if (duckdb_register_scalar_function(connection, function.get()) == DuckDBError) {
    throw EngineError(DUCKDB_ERROR_INVALID, name);
  }
}

}  // namespace tarn::engine
