// Decides which files of a table go into which bundle of the cache.
#pragma once

#include "pg/server.h"

namespace tarn::maintenance {

// Caches the table's committed files, as far as they fit. Returns how many are then cached.
int64_t prewarm(Relation relation);

// Those of this database that have something in the cache, or have asked for it.
[[nodiscard]] std::vector<Oid> tables_in_cache();

// Drops what the table no longer needs, and caches the files that queries keep reading.
void tend_cache(Oid table);

// Drops what other databases left behind, and all that exceeds the cache's size.
void trim_cache();

}  // namespace tarn::maintenance
