#include "engine/zone_function.h"

#include <array>
#include <vector>

#include "engine/scalar_function.h"
#include "model/time_grid.h"

namespace tarn::engine {
namespace {

void zone_offset(duckdb_function_info /*info*/, duckdb_data_chunk input, duckdb_vector output) {
  const size_t rows = duckdb_data_chunk_get_size(input);
  if (rows == 0) return;
  const Vector times = argument_of(input, 0);
  const std::vector<ZonePeriod> periods = periods_from_bytes(argument_of(input, 1).string(0));
  auto* results = static_cast<int64_t*>(duckdb_vector_get_data(output));
  for (size_t row = 0; row < rows; ++row) {
    if (times.is_null(row)) {
      set_null(output, row);
    } else {
      results[row] = period_at(periods, times.at<int64_t>(row))->offset;
    }
  }
}

}  // namespace

void register_zone_function(duckdb_connection connection) {
  define_function(connection, "tarn_zone_offset", std::array{DUCKDB_TYPE_BIGINT, DUCKDB_TYPE_BLOB},
                  {Kind::Int64}, zone_offset);
}

}  // namespace tarn::engine
