#include "engine/zone_function.h"

#include <algorithm>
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
  const Vector tables = argument_of(input, 1);
  std::vector<ZonePeriod> periods(tables.string(0).size() / sizeof(ZonePeriod));
  for (size_t i = 0; i < periods.size(); ++i)
    periods[i] = load<ZonePeriod>(tables.string(0).begin(), i);
  auto* results = static_cast<int64_t*>(duckdb_vector_get_data(output));
  for (size_t row = 0; row < rows; ++row) {
    if (times.is_null(row)) {
      set_null(output, row);
    } else {
      const auto next = std::ranges::upper_bound(periods.begin() + 1, periods.end(),
                                                 times.at<int64_t>(row), {}, &ZonePeriod::start);
      results[row] = (next - 1)->offset;
    }
  }
}

}  // namespace

void register_zone_function(duckdb_connection connection) {
  define_function(connection, "tarn_zone_offset", std::array{DUCKDB_TYPE_BIGINT, DUCKDB_TYPE_BLOB},
                  {Kind::Int64}, zone_offset);
}

}  // namespace tarn::engine
