// pga_table: kept equal to what PostgreSQL's own catalog says of lake tables.
#pragma once

#include "catalog/snapshot_run.h"
#include "catalog/storages.h"

namespace tarn::catalog {

struct TableEntry {
  int64_t id = 0;
  std::string path;  // its folder in the storage
  Storage storage;
  int64_t begin_snapshot = 0;
  bool was_converted = false;  // it had rows before, as a heap table

  [[nodiscard]] std::string folder() const { return storage.location + path; }
};

// Nothing until the transaction that creates the table commits.
[[nodiscard]] std::optional<TableEntry> find_table(Oid relation);
// Also of one that has been dropped.
[[nodiscard]] TableEntry table_with_id(int64_t table_id);

// InvalidOid for a table that has been dropped.
[[nodiscard]] Oid relation_of(int64_t table_id);
[[nodiscard]] Oid relation_with_proxy(int64_t proxy_id);
[[nodiscard]] Oid relation_with_path(const std::string& path);
[[nodiscard]] std::vector<Oid> list_relations();

// `path` is a new UUID and a slash.
TableEntry add_table(SnapshotRun& run, Relation relation, const std::string& path,
                     bool was_converted);

void drop_proxy_of_table(int64_t table_id);
void remove_table(SnapshotRun& run, Oid relation);

// Follows the renaming and moving of these tables.
void sync_table_names(SnapshotRun& run, const std::vector<Oid>& relations);
// Follows the labels of a table, which can change while it has never had a row.
void sync_placement(SnapshotRun& run, Oid relation);

// In place. Needs the commit lock.
void set_view_sql(int64_t table_id, const std::optional<std::string>& sql);

}  // namespace tarn::catalog
