#include "engine/copy_function.h"

#include <array>

#include "engine/scalar_function.h"

namespace tarn::engine {
namespace {

template <Kind kKind>
void copy_values(duckdb_function_info /*info*/, duckdb_data_chunk input, duckdb_vector output) {
  const Vector values = argument_of(input, 0);
  const size_t rows = duckdb_data_chunk_get_size(input);
  void* results = duckdb_vector_get_data(output);
  for (size_t row = 0; row < rows; ++row) {
    if (values.is_null(row)) {
      set_null(output, row);
    } else if constexpr (kKind == Kind::Text) {
      set_string(output, row, values.string(row));
    } else {
      store(results, row, values.at<double>(row));
    }
  }
}

}  // namespace

// Volatile, so that no two calls are merged and no result is made a constant.
void register_copy_functions(duckdb_connection connection) {
  define_function(connection, "tarn_copy_text", std::array{DUCKDB_TYPE_VARCHAR}, {Kind::Text},
                  copy_values<Kind::Text>, Volatility::Volatile);
  define_function(connection, "tarn_copy_double", std::array{DUCKDB_TYPE_DOUBLE}, {Kind::Float64},
                  copy_values<Kind::Float64>, Volatility::Volatile);
}

}  // namespace tarn::engine
