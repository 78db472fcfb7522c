// Defines an aggregate from a state class. It must not be used over a window or with ORDER BY,
// where the engine passes states in a form that its C API cannot address. Its arguments must be
// copies; see engine/copy_function.h.
#pragma once

#include <span>

#include "engine/chunk.h"
#include "engine/vector_writer.h"

namespace tarn::engine {

// `State` has:
//   static void update(duckdb_data_chunk input, State** states)   one state for each row
//   void merge(const State&)
//   bool finish(duckdb_vector output, size_t row) const           false to fail the query
template <typename State>
void define_aggregate(duckdb_connection connection, const char* name,
                      std::span<const duckdb_type> parameters, Type result) {
  using Info = duckdb_function_info;
  using Raw = duckdb_aggregate_state;
  static constexpr auto kStates = [](Raw* raw) { return reinterpret_cast<State**>(raw); };
  const Handle<duckdb_aggregate_function, duckdb_destroy_aggregate_function> function(
      duckdb_create_aggregate_function());
  duckdb_aggregate_function_set_name(function.get(), name);
  for (const duckdb_type parameter : parameters) {
    duckdb_aggregate_function_add_parameter(
        function.get(), LogicalType(duckdb_create_logical_type(parameter)).get());
  }
  duckdb_aggregate_function_set_return_type(function.get(), logical_type(result).get());
  duckdb_aggregate_function_set_functions(
      function.get(), [](Info) -> idx_t { return sizeof(State); },
      [](Info, Raw state) { new (state) State(); },
      [](Info, duckdb_data_chunk input, Raw* states) { State::update(input, kStates(states)); },
      [](Info, Raw* sources, Raw* targets, idx_t count) {
        for (idx_t i = 0; i < count; ++i) kStates(targets)[i]->merge(*kStates(sources)[i]);
      },
      [](Info info, Raw* states, duckdb_vector output, idx_t count, idx_t offset) {
        for (idx_t i = 0; i < count; ++i) {
          if (!kStates(states)[i]->finish(output, offset + i))
            duckdb_aggregate_function_set_error(info, "a value is left to PostgreSQL");
        }
      });
  if constexpr (!std::is_trivially_destructible_v<State>) {
    duckdb_aggregate_function_set_destructor(function.get(), [](Raw* states, idx_t count) {
      for (idx_t i = 0; i < count; ++i) kStates(states)[i]->~State();
    });
  }
  if (duckdb_register_aggregate_function(connection, function.get()) == DuckDBError) {
    throw EngineError(DUCKDB_ERROR_INVALID, name);
  }
}

}  // namespace tarn::engine
