// pga_column: one row for each version of each column of a lake table.
#pragma once

#include "catalog/snapshot_run.h"

namespace tarn::catalog {

// By field id.
using ColumnIds = std::map<int, int64_t>;

[[nodiscard]] ColumnIds column_ids(int64_t table_id);

// For a new table: a snapshot for each column.
void add_columns(SnapshotRun& run, int64_t table_id, Relation relation);

// A snapshot for each column that was added, changed or dropped.
void sync_columns(SnapshotRun& run, int64_t table_id, Relation relation);

// As part of the run's next snapshot.
void end_columns(SnapshotRun& run, int64_t table_id);

}  // namespace tarn::catalog
