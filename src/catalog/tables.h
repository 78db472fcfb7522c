// pga_table: kept equal to what PostgreSQL's own catalog says of lake tables.
#pragma once

#include "catalog/snapshot_run.h"

namespace tarn::catalog {

struct TableEntry {
  int64_t id;
  std::string path;  // its folder in the storage
};

// Nothing until the transaction that creates the table commits.
[[nodiscard]] std::optional<TableEntry> find_table(Oid relation);

// `path` is a new UUID and a slash.
TableEntry add_table(SnapshotRun& run, Relation relation, const std::string& path);

void drop_proxy_of_table(int64_t table_id);
void remove_table(SnapshotRun& run, Oid relation);

// Follows the renaming and moving of these tables.
void sync_table_names(SnapshotRun& run, const std::vector<Oid>& relations);

}  // namespace tarn::catalog
