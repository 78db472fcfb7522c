// Where the current transaction's files go. Its end removes those that it has not published.
#pragma once

#include "catalog/storages.h"
#include "model/data_file.h"
#include "storage/local_file.h"
#include "storage/store.h"

namespace tarn::new_files {

struct Destination {
  std::string path;
  std::string local_path;  // to write to; another than `path` on S3
  std::shared_ptr<const storage::Store> store;
  bool is_durable = false;

  // Makes what has been written the file at `path`. Any thread may call it.
  void seal(storage::Digest digest, const storage::Tick& tick) const;
};

// The folder of a table in its storage. A table that is not yet in the catalog is given one.
[[nodiscard]] std::string table_path(Oid table);

// A path that is on the transaction's marker, in a folder that exists. `below` is empty, or Hive
// folders with a final slash.
[[nodiscard]] Destination reserve(Oid table, const std::string& below = {});
// The same, in any folder of a storage that this database is known to own.
[[nodiscard]] Destination reserve_in(const catalog::Storage& storage,
                                     const std::string& folder_name, const std::string& file_name);
// On a catalog server: the same path, for a file that a node writes.
[[nodiscard]] std::string lend(Oid table, const std::string& below);
// False unless the path is lent.
[[nodiscard]] bool take_back(const std::string& path);

// On a node: while it lives, the table's files get the paths that the catalog server lends.
class Borrowing {
 public:
  using Borrow = std::function<std::string(const std::string& below)>;

  Borrowing(Oid table, Borrow borrow);
  ~Borrowing();
  Borrowing(const Borrowing&) = delete;
  Borrowing& operator=(const Borrowing&) = delete;

 private:
  Oid table_;
};
// For a finished file that the catalog server has taken back. Only that server removes it then.
void disown(const std::string& path);

// For a file that only this transaction reads.
[[nodiscard]] Destination reserve_scratch();
// For a temporary table's file, which outlives the transaction but not a restart.
[[nodiscard]] Destination reserve_temporary();

// For another file that the transaction has created.
void track(const std::string& path);

// Puts a finished file of the default storage into WAL, just before the commit.
void log(const std::string& path);
// The file stays if the transaction commits.
void publish(const std::string& path);
void remove(const std::string& path) noexcept;

// After every writer has stopped.
void end_transaction(bool has_committed) noexcept;

}  // namespace tarn::new_files
