// Which files queries have had to read as Parquet. Readers note them, and the worker caches those
// that come up again.
#pragma once

#include "pg/server.h"

namespace tarn::cache {

inline constexpr const char* kDemandFile = "demand";

using Time = std::chrono::file_clock::time_point;

struct Demand {
  std::set<int64_t> file_ids;
  Time since = Time::max();  // when the first of them was read
};

// Never fails.
void note_demand(Oid table, std::span<const int64_t> file_ids);

// The files that were read more than once. Those are then forgotten.
[[nodiscard]] Demand take_demand(Oid table);

}  // namespace tarn::cache
