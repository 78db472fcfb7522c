// Folders: the directories of a storage from which roles may be allowed to load files.
#pragma once

#include "catalog/snapshot_run.h"

namespace tarn::catalog {

struct Folder {
  std::string name;
  std::string storage;
  std::string path;  // below the storage's root; empty, or with a final slash
  Oid proxy = InvalidOid;
};

// These see what the current transaction has added and removed.
[[nodiscard]] std::vector<Folder> list_folders();
[[nodiscard]] Folder get_folder(const std::string& name);
// Also throws for one that is hidden.
[[nodiscard]] Folder use_folder(const std::string& name);

// As with storages, and under their lock: a step at the call, and one in the run's next snapshot.
[[nodiscard]] Folder register_folder(Folder folder);  // gives it a proxy
void add_folder(SnapshotRun& run, const Folder& folder);
void unregister_folder(const Folder& folder);
int64_t end_folder(SnapshotRun& run, const std::string& name);  // returns its id

}  // namespace tarn::catalog
