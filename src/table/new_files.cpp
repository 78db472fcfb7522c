#include "table/new_files.h"

#include <fcntl.h>

extern "C" {
#include <common/file_perm.h>
}

#include "catalog/tables.h"
#include "pg/engine_host.h"
#include "pg/uuid.h"
#include "storage/s3_store.h"
#include "storage/uri.h"
#include "table/cleanup.h"
#include "table/removed_files.h"
#include "table/stores.h"
#include "wal/file_log.h"

namespace tarn::new_files {
namespace {

struct File {
  std::shared_ptr<const storage::Store> store;
  bool is_marked = false;
  bool is_logged = false;
  bool is_published = false;
};

struct Transaction {
  std::unique_ptr<storage::WriteMarker> marker;
  std::map<Oid, std::string> paths_of_new_tables;
  std::set<std::string> durable_folders;
  std::map<std::string, File> files;
  std::set<std::string> lent;
  std::map<Oid, Borrowing::Borrow> borrowers;
  std::unique_ptr<storage::WriteMarker> marker_of_borrowed;
  RemovedFiles removed;
  bool left_a_file = false;
};

Transaction current;

std::string new_name() { return pg::new_uuid() + std::string(kDataFileExtension); }

Destination destination_on(storage::WriteMarker& marker, const std::string& path) {
  marker.add(path);
  track(path);
  current.files.at(path).is_marked = true;
  return {path, storage::is_on_s3(path) ? reserve_scratch().path : path,
          current.files.at(path).store, enableFsync};
}

// The catalog server has the path on a marker too, but can have cleaned up before the file exists.
Destination borrowed(const std::string& path) {
  if (!storage::is_on_s3(path)) storage::require_folder(storage::parent_of(path));
  if (!current.marker_of_borrowed) current.marker_of_borrowed = create_marker(node_marker_folder());
  return destination_on(*current.marker_of_borrowed, path);
}

}  // namespace

void Destination::seal(storage::Digest digest, const storage::Tick& tick) const {
  const storage::LocalFile written(local_path, O_RDONLY);
  if (storage::is_on_s3(path)) {
    static_cast<const storage::S3Store&>(*store).upload(path, written, digest, tick);
    storage::remove_path(local_path);
  } else if (is_durable) {
    written.sync();
    storage::sync_folder(storage::parent_of(path));
  }
}

std::string table_path(Oid table) {
  if (const auto entry = catalog::find_table(table)) return entry->path;
  if (!current.paths_of_new_tables.contains(table)) {
    current.paths_of_new_tables.emplace(table, pg::new_uuid() + '/');
  }
  return current.paths_of_new_tables.at(table);
}

Destination reserve(Oid table, const std::string& below) {
  if (const auto borrower = current.borrowers.find(table); borrower != current.borrowers.end())
    return borrowed(borrower->second(below));
  const catalog::Storage storage = catalog::use_storage(catalog::placement_of(table).storage);
  require_ownership(storage);
  // A path of over 99 bytes in the data directory makes every pg_basebackup fail.
  return reserve_in(storage, table_path(table) + (storage.is_default() ? "" : below), new_name());
}

Destination reserve_in(const catalog::Storage& storage, const std::string& folder_name,
                       const std::string& file_name) {
  if (!current.marker) current.marker = create_marker();
  const std::string folder = storage.location + folder_name;
  const bool is_local = !storage::is_on_s3(folder);
  if (is_local && !current.durable_folders.contains(folder)) {
    storage::create_folder(folder, pg_dir_create_mode, enableFsync,
                           storage.is_default() ? "./" : storage.location);
    current.durable_folders.insert(folder);
  }
  return destination_on(*current.marker, folder + file_name);
}

std::string lend(Oid table, const std::string& below) {
  return *current.lent.insert(reserve(table, below).path).first;
}

bool take_back(const std::string& path) { return current.lent.erase(path) > 0; }

Borrowing::Borrowing(Oid table, Borrow borrow) : table_(table) {
  current.borrowers[table] = std::move(borrow);
}

Borrowing::~Borrowing() { current.borrowers.erase(table_); }

void disown(const std::string& path) { current.files.erase(path); }

Destination reserve_scratch() {
  Destination destination = reserve_temporary();
  track(destination.path);
  return destination;
}

Destination reserve_temporary() {
  const std::string path = pg::temporary_path(new_name());
  return {path, path};
}

void track(const std::string& path) { current.files[path] = {store_of(path)}; }

void log(const std::string& path) {
  if (!path.starts_with(catalog::storage_folder())) return;
  current.files.at(path).is_logged = true;
  wal::log_file(path);
}

void publish(const std::string& path) {
  // Else a crash could undo the commit after its marker is gone, and strand the file.
  ForceSyncCommit();
  if (const auto file = current.files.find(path); file != current.files.end()) {
    file->second.is_published = true;
  }
}

void remove(const std::string& path) noexcept {
  const auto file = current.files.extract(path);
  if (file && file.mapped().is_marked) current.removed.add(path);
  if (!file) {
    if (!storage::is_on_s3(path)) storage::remove_path(path);
  } else if (file.mapped().is_logged) {
    current.left_a_file |= !wal::try_remove_logged(path);
  } else if (!storage::is_on_s3(path)) {
    current.left_a_file |= !try_remove(*file.mapped().store, path);
  } else if (!current.left_a_file) {  // one wait for S3 is enough
    const auto& s3 = static_cast<const storage::S3Store&>(*file.mapped().store);
    current.left_a_file = !try_remove(s3, path) || s3.has_write_in_doubt();
  }
}

void end_transaction(bool has_committed) noexcept {
  std::erase_if(current.files,
                [&](auto& file) { return has_committed && file.second.is_published; });
  while (!current.files.empty()) remove(current.files.begin()->first);
  current.left_a_file |= !current.removed.try_make_durable();
  for (const auto* marker : {current.marker.get(), current.marker_of_borrowed.get()}) {
    if (marker != nullptr && !current.left_a_file) marker->remove();
  }
  current = {};
}

}  // namespace tarn::new_files
