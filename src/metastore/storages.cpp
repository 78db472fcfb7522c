// The functions for storages and folders.
#include "catalog/folders.h"
#include "catalog/tables.h"
#include "metastore/call.h"
#include "metastore/forwarding.h"
#include "metastore/source_file.h"
#include "pg/statements.h"
#include "storage/uri.h"
#include "table/new_files.h"
#include "table/stores.h"
#include "txn/changes.h"

namespace tarn::metastore {
namespace {

using Type = catalog::NewStorage::Type;

std::string name_argument(const Call& call) {
  constexpr size_t kLongestName = 255;
  std::string name = call.text(0);
  if (!name.empty() && name.size() <= kLongestName && !name.contains('/')) return name;
  fail_argument(fmt("invalid name \"{}\"", name), "It takes 1 to 255 bytes, and no slash.");
}

// The engine would take these for a pattern, a query or a separator.
void require_plain(const std::string& uri) {
  const std::string location = storage::location_of(uri);
  const size_t found = location.find_first_of(storage::is_on_s3(location) ? "\\*?[#" : "\\");
  if (found != std::string::npos)
    fail_argument(fmt("the URI of a storage cannot have \"{}\" in it", location[found]));
}

// Proves that the directory is there.
Type examine(const std::string& location) {
  if (storage::is_on_s3(location)) {
    // S3 has no directories, but this needs the secret and the bucket.
    std::ignore =
        store_of(location)->list(owner_file({.location = location}), pg::check_for_interrupts);
    return Type::S3;
  }
  storage::require_folder(location);
  if (is_in_data_directory(location)) {
    fail_argument("a storage cannot be inside the data directory",
                  "The default storage is there already.");
  }
  return storage::file_system_of(location).is_nfs ? Type::Nfs : Type::Local;
}

void require_space(const std::string& location, int64_t least) {
  const int64_t free = storage::file_system_of(location).free_bytes;
  if (free >= least) return;
  throw Error(sqlstate::kDiskFull, fmt("there is too little space in \"{}\"", location),
              fmt("{} bytes are free, and tarn.min_storage_space asks for {}.", free, least));
}

void claim_unless_owned(const catalog::Storage& added) {
  const Owner owner = owner_of(added);
  if (owner == Owner::Other) {
    notice(WARNING, fmt("another database owns storage \"{}\", so this one may only read it until "
                        "metastore.claim_storage()",
                        added.name));
  } else if (owner != Owner::ThisDatabase) {
    if (owner == Owner::Nobody) new_files::track(owner_file(added));
    claim(added);
  }
}

void add_storage(const Call& call) {
  call.begin_admin_change();
  catalog::NewStorage added{name_argument(call), storage::with_slash(call.text(1)),
                            storage::with_slash(call.text(2))};
  require_plain(added.uri);
  require_plain(added.tmp_uri);
  catalog::lock_storages(false);
  catalog::register_storage(added);
  const catalog::Storage storage = *catalog::find_storage(added.name);
  added.type = examine(storage.location);
  examine(storage::location_of(added.tmp_uri));
  added.min_space = settings::min_storage_bytes();
  if (added.type != Type::S3) require_space(storage.location, added.min_space);
  claim_unless_owned(storage);
  txn::defer([=, arguments = call.arguments()](catalog::SnapshotRun& run) {
    new_files::publish(owner_file(storage));
    run.begin_schema_change("add_storage", arguments);
    catalog::add_storage(run, added);
    run.record("created_storage:" + enclose(added.name, '"'));
  });
}

// Also those that this transaction has created, and not those that it has dropped.
bool has_tables(const std::string& storage) {
  std::vector<Oid> tables = catalog::list_relations();
  tables.append_range(txn::noted(txn::Change::Definition));
  return std::ranges::any_of(tables, [&](Oid table) {
    return pg::is_lake_table(table) && catalog::placement_of(table).storage == storage;
  });
}

void remove_storage(const Call& call) {
  call.begin_admin_change();
  catalog::lock_storages(true);
  const catalog::Storage storage = catalog::use_storage(call.text(0));
  if (storage.is_default() || has_tables(storage.name)) {
    throw Error(sqlstate::kDependentObjectsExist, fmt("cannot remove storage \"{}\"", storage.name),
                storage.is_default() ? "Every database has it." : "There are tables on it.");
  }
  std::vector<catalog::Folder> folders = catalog::list_folders();
  std::erase_if(folders,
                [&](const catalog::Folder& folder) { return folder.storage != storage.name; });
  std::ranges::for_each(folders, catalog::unregister_folder);
  catalog::unregister_storage(storage.name);
  txn::defer([=, arguments = call.arguments()](catalog::SnapshotRun& run) {
    run.begin_schema_change("remove_storage", arguments);
    std::string changes = fmt("dropped_storage:{}", catalog::end_storage(run, storage.name));
    for (const catalog::Folder& folder : folders)
      changes += fmt(",dropped_folder:{}", catalog::end_folder(run, folder.name));
    run.record(changes);
  });
}

void claim_storage(const Call& call) {
  call.begin_admin_change();
  const catalog::Storage storage = catalog::use_storage(call.text(0));
  if (storage.is_default()) return;
  txn::defer(
      [intended = intend_claim(storage)](catalog::SnapshotRun& /*run*/) { claim(*intended); });
}

void add_folder(const Call& call) {
  call.begin_admin_change();
  catalog::lock_storages(false);
  const catalog::Storage storage = catalog::use_storage(call.text(1));
  const catalog::Folder folder = catalog::register_folder(
      {name_argument(call), storage.name, storage::with_slash(storage::clean_path(call.text(2)))});
  std::ignore = locate_folder(storage, folder.path);
  txn::defer([=, arguments = call.arguments()](catalog::SnapshotRun& run) {
    run.begin_schema_change("add_folder", arguments);
    catalog::add_folder(run, folder);
    run.record("created_folder:" + enclose(folder.name, '"'));
  });
}

void remove_folder(const Call& call) {
  call.begin_admin_change();
  catalog::lock_storages(false);
  const catalog::Folder folder = catalog::use_folder(call.text(0));
  catalog::unregister_folder(folder);
  txn::defer([=, arguments = call.arguments()](catalog::SnapshotRun& run) {
    run.begin_schema_change("remove_folder", arguments);
    run.record("dropped_folder", catalog::end_folder(run, folder.name));
  });
}

}  // namespace

TARN_CATALOG_FUNCTION(add_storage, forward_change)
TARN_CATALOG_FUNCTION(remove_storage, forward_change)
TARN_CATALOG_FUNCTION(claim_storage, forward_change)
TARN_CATALOG_FUNCTION(add_folder, forward_change)
TARN_CATALOG_FUNCTION(remove_folder, forward_change)

}  // namespace tarn::metastore
