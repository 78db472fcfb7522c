// Which rows each snapshot of add_files and copy_table loaded. Only those can expire or be hidden.
#pragma once

#include "catalog/snapshot_run.h"
#include "model/id_set.h"

namespace tarn::catalog {

struct Load {
  int64_t table_id;
  int64_t generation;
  IdSet ids;
};

// Of the snapshots from `first` through `last`.
[[nodiscard]] std::vector<Load> list_loads(int64_t first, int64_t last);

// As part of the run's next snapshot.
void add_load(SnapshotRun& run, int64_t table_id, int64_t generation, const RowIds& ids);

}  // namespace tarn::catalog
