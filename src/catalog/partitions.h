// The three partition tables: the Hive keys of a table, and their values in each file.
#pragma once

#include "catalog/snapshot_run.h"
#include "model/data_file.h"

namespace tarn::catalog {

// Makes a snapshot if the keys, given as attribute numbers, are not yet the table's.
void sync_partition_keys(SnapshotRun& run, int64_t table_id, const std::vector<int>& keys);
// As part of the run's next snapshot.
void end_partition_keys(SnapshotRun& run, int64_t table_id);

[[nodiscard]] PartitionValues read_partition_values(int64_t file_id, Snapshot snapshot);
void add_partition_values(int64_t table_id, int64_t file_id, const PartitionValues& values);

}  // namespace tarn::catalog
