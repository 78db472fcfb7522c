// What time series need of the engine.
//
//   tarn_bucket(timestamp, grid, epoch)  floor_in_zone(), where `grid` is a constant from
//                                        Buckets::to_bytes(), whose times count from `epoch`
//   tarn_bucket_tz(…)                    the same for a timestamptz
//   tarn_percentile(list, fraction)      PostgreSQL's percentile_cont of a list of doubles
#pragma once

#include <duckdb.h>

namespace tarn::engine {

void register_series_functions(duckdb_connection connection);

}  // namespace tarn::engine
