//   tarn_zone_offset(time, periods)  the offset of the last period that starts by `time`, or of the
//                                    first; `periods` is a constant, the bytes of ZonePeriods
#pragma once

#include "engine/handle.h"

namespace tarn::engine {

void register_zone_function(duckdb_connection connection);

}  // namespace tarn::engine
