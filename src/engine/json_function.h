// Nested values of outside Parquet files as JSON. The engine's own to_json loses the digits of
// decimals, and writes NaN and bytes in forms that jsonb rejects or misreads.
//
//   tarn_json(value, is_utc)  JSON text, with each scalar as to_jsonb() shows it and maps as
//   objects.
//                             `is_utc` is a constant, and says that of all timestamps.
#pragma once

#include <duckdb.h>

namespace tarn::engine {

void register_json_function(duckdb_connection connection);

}  // namespace tarn::engine
