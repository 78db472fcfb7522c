// The files that publishing has written, and the tables' own files that outside readers may need.
//
// Such a reader takes no lock and no snapshot. So what a version named is *retired* when the next
// one does without it, and stays for a while longer.
#pragma once

#include "catalog/iceberg.h"
#include "catalog/tables.h"

namespace tarn::catalog {

struct IcebergFile {
  int64_t storage_id;
  std::string folder;  // in the storage, with a final slash
  std::string name;
};

// Each of a part's files has a role, such as being its third manifest. This retires the one that
// had it before.
void add_iceberg_file(const PartKey& part, const std::string& role, const IcebergFile& file);
void retire_iceberg_file(const PartKey& part, const std::string& role);
void retire_iceberg_files(const PartKey& part);

[[nodiscard]] bool is_iceberg_file_listed(const std::string& name, Snapshot snapshot);

// Retires the part's claim on the data files that it names, before it moves on.
void hold_data_files(const Part& part);
// No published or retired version names a file of the table that ended by this snapshot.
[[nodiscard]] int64_t last_unheld_snapshot(int64_t table_id);

// To the end of the transaction, for the calls below. False if another has it.
[[nodiscard]] bool try_lock_retired();
// Those of tables that have been dropped, or are no lake tables any more.
void end_orphaned_publications();
void release_holds(TimestampTz retired_by);
// Takes off the list those that `may_go`, and returns them.
[[nodiscard]] std::vector<IcebergFile> unlist_iceberg_files(
    TimestampTz retired_by, const std::function<bool(const IcebergFile&)>& may_go);

}  // namespace tarn::catalog
