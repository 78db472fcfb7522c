// Storages. The default one is a folder for each database, inside the data directory.
#pragma once

#include "catalog/labels.h"
#include "catalog/snapshot_run.h"

namespace tarn::catalog {

inline constexpr int64_t kDefaultStorageId = 1;

// Relative to the data directory, so that they hold wherever the cluster is moved or copied.
[[nodiscard]] std::string storage_folder(Oid database = MyDatabaseId);
[[nodiscard]] std::string marker_folder();

struct Storage {
  std::string name;
  std::string location;  // of its root: storage_folder(), an absolute path or s3://…

  [[nodiscard]] bool is_default() const { return name == kDefaultStorage; }
};

// These see what the current transaction has added and removed.
[[nodiscard]] std::optional<Storage> find_storage(const std::string& name);
// Throws for one that is unknown or hidden, and keeps it from being removed.
[[nodiscard]] Storage use_storage(const std::string& name);

// Also of one that has been removed.
[[nodiscard]] Storage storage_with_id(int64_t id);
[[nodiscard]] std::vector<Storage> all_storages_ever();
[[nodiscard]] int64_t storage_id(const std::string& name);

// To the end of the transaction. Adding waits for other changes; removing for users too.
void lock_storages(bool to_remove);

struct NewStorage {
  enum class Type : uint8_t { Local, Nfs, S3 };

  std::string name;
  std::string uri;
  std::string tmp_uri;
  Type type = Type::Local;
  int64_t min_space = 0;
};

// Each change has a step at the call and one at commit, as part of the run's next snapshot.
void register_storage(const NewStorage& added);
void add_storage(SnapshotRun& run, const NewStorage& added);
void unregister_storage(const std::string& name);
int64_t end_storage(SnapshotRun& run, const std::string& name);  // returns its id

void add_default_storage(SnapshotRun& run);
// Corrects the storage's URI, which is for other tools, after such a move or copy.
void refresh_default_storage(const SnapshotRun& run);

}  // namespace tarn::catalog
