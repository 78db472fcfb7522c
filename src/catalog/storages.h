// The default storage: a folder for each database, inside the data directory.
#pragma once

#include "catalog/snapshot_run.h"

namespace tarn::catalog {

inline constexpr int64_t kDefaultStorageId = 1;

// Relative to the data directory, so that they hold wherever the cluster is moved or copied.
[[nodiscard]] std::string storage_folder(Oid database = MyDatabaseId);
[[nodiscard]] std::string marker_folder();

void add_default_storage(SnapshotRun& run);

// Corrects the storage's URI, which is for other tools, after such a move or copy.
void refresh_default_storage(const SnapshotRun& run);

}  // namespace tarn::catalog
