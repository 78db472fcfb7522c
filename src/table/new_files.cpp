#include "table/new_files.h"

extern "C" {

#include <common/file_perm.h>
}

#include "catalog/contents.h"
#include "catalog/storages.h"
#include "pg/engine_host.h"
#include "pg/uuid.h"
#include "storage/write_marker.h"
#include "wal/file_log.h"

namespace tarn::new_files {
namespace {

constexpr std::string_view kExtension = ".parquet";

struct Transaction {
  std::unique_ptr<storage::WriteMarker> marker;
  std::map<Oid, std::string> paths_of_new_tables;
  std::set<std::string> durable_folders;
  std::set<std::string> logged_paths;
  bool left_a_file = false;
};

Transaction current;

// A marker can end in a torn line, and can come from another database through a copied folder.
bool is_data_path(const std::string& path) {
  return path.starts_with(catalog::storage_folder()) && path.ends_with(kExtension) &&
         !path.contains("..");
}

}  // namespace

std::string table_path(Oid table) {
  if (const auto entry = catalog::find_table(table)) return entry->path;
  if (!current.paths_of_new_tables.contains(table)) {
    current.paths_of_new_tables.emplace(table, pg::new_uuid() + '/');
  }
  return current.paths_of_new_tables.at(table);
}

std::string reserve_path(Oid table) {
  if (!current.marker) {
    storage::create_folder(catalog::marker_folder(), pg_dir_create_mode, enableFsync);
    current.marker = storage::WriteMarker::create(catalog::marker_folder(), pg::new_uuid(),
                                                  pg_file_create_mode, enableFsync);
  }
  const std::string folder = catalog::storage_folder() + table_path(table);
  if (!current.durable_folders.contains(folder)) {
    storage::create_folder(folder, pg_dir_create_mode, enableFsync);
    current.durable_folders.insert(folder);
  }
  const std::string path = fmt("{}{}{}", folder, pg::new_uuid(), kExtension);
  current.marker->add(path);
  return path;
}

std::string reserve_temporary_path() {
  return pg::temporary_path(fmt("{}{}", pg::new_uuid(), kExtension));
}

void log(const std::string& path) {
  current.logged_paths.insert(path);
  wal::log_file(path);
}

void remove(const std::string& path) noexcept {
  bool is_gone = false;
  if (current.logged_paths.contains(path)) {
    is_gone = wal::try_remove_logged(path);
  } else {
    is_gone = storage::remove_path(path);
  }
  current.left_a_file |= !is_gone;
}

void end_transaction() noexcept {
  if (current.marker && !current.left_a_file) current.marker->remove();
  current = {};
}

void clean_up() {
  const auto markers = storage::WriteMarker::claim_abandoned(catalog::marker_folder());
  // Taken after the locks, so it sees the commit of every writer that has let go of its marker.
  const pg::FreshSnapshot snapshot;
  for (const auto& marker : markers) {
    for (const std::string& path : marker->paths()) {
      if (!is_data_path(path) || catalog::is_file_listed(path, snapshot.get())) continue;
      wal::remove_logged(path);
    }
    marker->remove();
  }
}

}  // namespace tarn::new_files
