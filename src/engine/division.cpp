#include "engine/division.h"

#include <algorithm>
#include <optional>
#include <vector>

#include "engine/chunk.h"
#include "engine/scalar_function.h"
#include "engine/vector_writer.h"

namespace tarn::engine {
namespace {

// A decimal argument, followed by its display scale.
class Operand {
 public:
  Operand(duckdb_data_chunk input, idx_t index)
      : values_(duckdb_data_chunk_get_vector(input, index)),
        scales_(duckdb_data_chunk_get_vector(input, index + 1)) {
    const LogicalType type(
        duckdb_vector_get_column_type(duckdb_data_chunk_get_vector(input, index)));
    scale_ = duckdb_decimal_scale(type.get());
    width_ = Type{Kind::Decimal, duckdb_decimal_width(type.get())}.width();
  }

  [[nodiscard]] bool is_null(size_t row) const {
    return values_.is_null(row) || scales_.is_null(row);
  }

  [[nodiscard]] int stored_scale() const { return scale_; }

  [[nodiscard]] Decimal at(size_t row) const {
    const int shown = std::clamp(scales_.at<int32_t>(row), 0, scale_);
    const Int128 stored = load_integer(values_.data(), row, width_);
    return {shown == scale_ ? stored : stored / kPowersOfTen[scale_ - shown], shown};
  }

 private:
  Vector values_;
  Vector scales_;
  int scale_;
  size_t width_;
};

template <typename Compute>
void for_each_pair(duckdb_function_info info, duckdb_data_chunk input, duckdb_vector output,
                   Compute compute) {
  const Operand dividend(input, 0);
  const Operand divisor(input, 2);
  for (size_t row = 0; row < duckdb_data_chunk_get_size(input); ++row) {
    if (dividend.is_null(row) || divisor.is_null(row)) {
      set_null(output, row);
    } else if (const auto result = compute(dividend.at(row), divisor.at(row), row)) {
      store(duckdb_vector_get_data(output), row, *result);
    } else {
      duckdb_scalar_function_set_error(info, "the quotient has no exact decimal form");
      return;
    }
  }
}

void quotient(duckdb_function_info info, duckdb_data_chunk input, duckdb_vector output) {
  const Vector scales(duckdb_data_chunk_get_vector(input, 4));
  for_each_pair(info, input, output, [&](Decimal a, Decimal b, size_t row) {
    const auto scale = scales.at<int32_t>(row);
    const auto result = divide(a, b);
    return result && result->scale <= scale ? rescale(*result, scale) : std::nullopt;
  });
}

void scale_of_quotient(duckdb_function_info info, duckdb_data_chunk input, duckdb_vector output) {
  for_each_pair(info, input, output, [](Decimal a, Decimal b, size_t /*row*/) {
    return std::optional<int32_t>(quotient_scale(a, b));
  });
}

void root(duckdb_function_info info, duckdb_data_chunk input, duckdb_vector output) {
  const Operand square(input, 0);
  const auto unscaled = [&](Decimal result) { return rescale(result, square.stored_scale()); };
  for (size_t row = 0; row < duckdb_data_chunk_get_size(input); ++row) {
    if (square.is_null(row)) {
      set_null(output, row);
    } else if (const auto result = square_root(square.at(row)).and_then(unscaled)) {
      store(duckdb_vector_get_data(output), row, *result);
    } else {
      duckdb_scalar_function_set_error(info, "the root has no exact decimal form");
      return;
    }
  }
}

}  // namespace

void register_division(duckdb_connection connection) {
  std::vector parameters{DUCKDB_TYPE_ANY, DUCKDB_TYPE_INTEGER, DUCKDB_TYPE_ANY,
                         DUCKDB_TYPE_INTEGER};
  define_function(connection, "tarn_quotient_scale", parameters, {Kind::Int32}, scale_of_quotient);
  define_function(connection, "tarn_root", std::span(parameters).first(2),
                  {Kind::Decimal, kMaxDigits, 0}, root);
  parameters.push_back(DUCKDB_TYPE_INTEGER);
  define_function(connection, "tarn_quotient", parameters, {Kind::Decimal, kMaxDigits, 0},
                  quotient);
}

}  // namespace tarn::engine
