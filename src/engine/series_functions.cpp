#include "engine/series_functions.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "engine/chunk.h"
#include "engine/scalar_function.h"
#include "model/time_grid.h"

namespace tarn::engine {
namespace {

void time_bucket(duckdb_function_info info, duckdb_data_chunk input, duckdb_vector output) {
  const size_t rows = duckdb_data_chunk_get_size(input);
  if (rows == 0) return;
  const Vector times(duckdb_data_chunk_get_vector(input, 0));
  Buckets buckets =
      Buckets::from_bytes(Vector(duckdb_data_chunk_get_vector(input, 1)).string(0),
                          Vector(duckdb_data_chunk_get_vector(input, 2)).at<int64_t>(0));
  auto* results = static_cast<int64_t*>(duckdb_vector_get_data(output));
  for (size_t row = 0; row < rows; ++row) {
    if (times.is_null(row)) {
      set_null(output, row);
    } else if (buckets.go_to(times.at<int64_t>(row))) {
      results[row] = buckets.start();
    } else {
      duckdb_scalar_function_set_error(info, "a bucket is out of range");
      return;
    }
  }
}

double interpolate(std::vector<double>& values, double fraction) {
  const auto is_less = [](double a, double b) { return std::isnan(b) ? !std::isnan(a) : a < b; };
  const double place = fraction * static_cast<double>(values.size() - 1);
  const auto below = values.begin() + static_cast<ptrdiff_t>(place);
  std::ranges::nth_element(values, below, is_less);
  if (place == std::floor(place)) return *below;
  const double above = *std::min_element(below + 1, values.end(), is_less);
  return *below + ((place - std::floor(place)) * (above - *below));
}

void percentile(duckdb_function_info /*info*/, duckdb_data_chunk input, duckdb_vector output) {
  const Vector lists(duckdb_data_chunk_get_vector(input, 0));
  const Vector fractions(duckdb_data_chunk_get_vector(input, 1));
  const Vector elements = lists.elements();
  std::vector<double> values;
  for (size_t row = 0; row < duckdb_data_chunk_get_size(input); ++row) {
    values.clear();
    const Run list = lists.is_null(row) ? Run{} : lists.list(row);
    for (int64_t i = list.first; i < list.end(); ++i) {
      if (!elements.is_null(i)) values.push_back(elements.at<double>(i));
    }
    if (values.empty()) {
      set_null(output, row);
    } else {
      store(duckdb_vector_get_data(output), row, interpolate(values, fractions.at<double>(row)));
    }
  }
}

}  // namespace

void register_series_functions(duckdb_connection connection) {
  define_function(connection, "tarn_bucket",
                  std::array{DUCKDB_TYPE_TIMESTAMP, DUCKDB_TYPE_BLOB, DUCKDB_TYPE_BIGINT},
                  {Kind::Timestamp}, time_bucket);
  define_function(connection, "tarn_bucket_tz",
                  std::array{DUCKDB_TYPE_TIMESTAMP_TZ, DUCKDB_TYPE_BLOB, DUCKDB_TYPE_BIGINT},
                  {Kind::TimestampTz}, time_bucket);
  define_function(connection, "tarn_percentile", std::array{DUCKDB_TYPE_ANY, DUCKDB_TYPE_DOUBLE},
                  {Kind::Float64}, percentile);
}

}  // namespace tarn::engine
