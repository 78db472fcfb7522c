#include "engine/float_functions.h"

#include <cmath>
#include <optional>
#include <vector>

#include "engine/chunk.h"
#include "engine/scalar_function.h"

namespace tarn::engine {
namespace {

using Checked = std::optional<double>;

Checked unless_overflow(double result, double a, double b) {
  return std::isinf(result) && !std::isinf(a) && !std::isinf(b) ? Checked{} : result;
}

Checked add(double a, double b) { return unless_overflow(a + b, a, b); }
Checked subtract(double a, double b) { return unless_overflow(a - b, a, b); }

Checked multiply(double a, double b) {
  return a * b == 0 && a != 0 && b != 0 ? Checked{} : unless_overflow(a * b, a, b);
}

Checked float_quotient(double a, double b) {
  return b == 0 || (a / b == 0 && a != 0) ? Checked{} : unless_overflow(a / b, a, b);
}

Checked if_finite(double result) { return std::isfinite(result) ? result : Checked{}; }
Checked if_normal(double result) { return std::isnormal(result) ? result : Checked{}; }

Checked natural_log(double a, double /*unused*/) { return if_finite(std::log(a)); }
Checked common_log(double a, double /*unused*/) { return if_finite(std::log10(a)); }
Checked exponential(double a, double /*unused*/) { return if_normal(std::exp(a)); }

Checked power(double a, double b) {
  if (!std::isfinite(a) || !std::isfinite(b)) return {};
  return a == 0 ? if_finite(std::pow(a, b)) : if_normal(std::pow(a, b));
}

Checked round_to_even(double a, double /*unused*/) { return std::rint(a); }

Checked narrow(double a, double /*unused*/) {
  const auto result = static_cast<float>(a);
  return result == 0 && a != 0 ? Checked{} : unless_overflow(result, a, a);
}

template <Checked (*kCompute)(double, double), typename Result = double>
void apply(duckdb_function_info info, duckdb_data_chunk input, duckdb_vector output) {
  const Vector a(duckdb_data_chunk_get_vector(input, 0));
  const Vector b(
      duckdb_data_chunk_get_vector(input, duckdb_data_chunk_get_column_count(input) - 1));
  auto* results = static_cast<Result*>(duckdb_vector_get_data(output));
  const size_t rows = duckdb_data_chunk_get_size(input);
  for (size_t row = 0; row < rows; ++row) {
    if (a.is_null(row) || b.is_null(row)) {
      set_null(output, row);
    } else if (const Checked result = kCompute(a.at<double>(row), b.at<double>(row))) {
      results[row] = static_cast<Result>(*result);
    } else {
      duckdb_scalar_function_set_error(info, "a floating-point result is out of range");
      return;
    }
  }
}

}  // namespace

void register_float_functions(duckdb_connection connection) {
  const std::vector one{DUCKDB_TYPE_DOUBLE};
  const std::vector two{DUCKDB_TYPE_DOUBLE, DUCKDB_TYPE_DOUBLE};
  define_function(connection, "tarn_add", two, {Kind::Float64}, apply<add>);
  define_function(connection, "tarn_subtract", two, {Kind::Float64}, apply<subtract>);
  define_function(connection, "tarn_multiply", two, {Kind::Float64}, apply<multiply>);
  define_function(connection, "tarn_divide", two, {Kind::Float64}, apply<float_quotient>);
  define_function(connection, "tarn_power", two, {Kind::Float64}, apply<power>);
  define_function(connection, "tarn_ln", one, {Kind::Float64}, apply<natural_log>);
  define_function(connection, "tarn_log10", one, {Kind::Float64}, apply<common_log>);
  define_function(connection, "tarn_exp", one, {Kind::Float64}, apply<exponential>);
  define_function(connection, "tarn_rint", one, {Kind::Float64}, apply<round_to_even>);
  define_function(connection, "tarn_to_real", one, {Kind::Float32}, apply<narrow, float>);
}

}  // namespace tarn::engine
