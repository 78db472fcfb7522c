// The history of how a table's columns are stored.
//
// Within a generation, today's columns can read every row. A rewrite changes types and forgets the
// defaults that columns were added with, so rows from before it need the columns of their time.
#pragma once

#include "catalog/snapshot_run.h"

namespace tarn::catalog {

// After all other snapshots that the run makes of the table.
void record_layout(const SnapshotRun& run, int64_t table_id, TupleDesc descriptor);

// The layout in which a generation ended, and then all later ones. In the current memory context.
[[nodiscard]] std::vector<TupleDesc> layouts_since(int64_t table_id, int64_t end_of_generation);

}  // namespace tarn::catalog
