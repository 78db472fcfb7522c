// pga_schema: the PostgreSQL schemas that have held a lake table.
#pragma once

#include "catalog/snapshot_run.h"

namespace tarn::catalog {

[[nodiscard]] std::optional<int64_t> find_schema(Oid schema);

// Adds the rows to the run's next snapshot, which the caller records.
int64_t add_schema(SnapshotRun& run, Oid schema);

// The schema's id, after adding it in a snapshot of its own if it has none.
int64_t ensure_schema(SnapshotRun& run, Oid schema);

// Follows the renaming and dropping of these schemas.
void sync_schemas(SnapshotRun& run, const std::vector<Oid>& schemas);

}  // namespace tarn::catalog
