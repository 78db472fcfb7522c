#include "catalog/storages.h"

extern "C" {
#include <catalog/pg_am.h>
}

#include "catalog/proxies.h"
#include "catalog/snapshots.h"
#include "storage/uri.h"

namespace tarn::catalog {
namespace {

// A column of the access method, beside that of the commit lock.
constexpr uint16 kStoragesLock = 2;

Lookup registered_storage(const std::string& name) { return {"tarn_storage_pkey", {name}}; }
Lookup live_storage(const std::string& name) { return {"pga_storage_storage_name_idx", {name}}; }

void lock(LOCKMODE mode) {
  pg::call(LockDatabaseObject, AccessMethodRelationId, pg::lake_access_method(), kStoragesLock,
           mode);
}

std::string uri_of(const std::string& folder) {
  return storage::file_uri(fmt("{}/{}", DataDir, folder));
}

Cells uri_cells(const std::string& uri) {
  if (!storage::is_on_s3(uri)) {
    return {{"uri", uri}, {"path", uri.substr(storage::kFileScheme.size())}, {"scheme", "file"}};
  }
  const auto [bucket, key] = storage::object_name(uri);
  return {{"uri", uri}, {"path", fmt("{}/{}", bucket, key)}, {"scheme", "s3"}, {"host", bucket}};
}

int64_t add_uri(const std::string& uri) {
  CatalogTable uris("pga_uri");
  const auto last = uris.last({"pga_uri_pkey"});
  const int64_t id = last ? last->number("uri_id") + 1 : 1;
  Cells cells = uri_cells(uri);
  cells.emplace_back("uri_id", id);
  uris.insert(cells);
  return id;
}

Storage read_storage(const Row& row) {
  if (row.number("storage_id") == kDefaultStorageId) return {kDefaultStorage, storage_folder()};
  return {row.text("storage_name"), storage::location_of(row.text("uri"))};
}

}  // namespace

std::string storage_folder(Oid database) { return fmt("tarn/{}/", database); }
std::string marker_folder() { return storage_folder() + "tmp/"; }

std::optional<Storage> find_storage(const std::string& name) {
  if (name == kDefaultStorage) return Storage{name, storage_folder()};
  const CatalogTable registry("tarn_storage");
  return registry.last(registered_storage(name)).transform([&](const Row& row) {
    return Storage{name, row.text("location")};
  });
}

Storage use_storage(const std::string& name) {
  if (name != kDefaultStorage) lock(AccessShareLock);
  const std::optional<Storage> found = find_storage(name);
  if (!found) throw Error(sqlstate::kUndefinedObject, fmt("storage \"{}\" does not exist", name));
  const CatalogTable storages("pga_storage");
  if (const auto row = storages.last(live_storage(name))) {
    require_visible(row->number("begin_snapshot"), "storage", name);
  }
  return *found;
}

Storage storage_with_id(int64_t id) {
  if (id == kDefaultStorageId) return *find_storage(kDefaultStorage);
  const pg::FreshSnapshot now;
  return read_storage(CatalogTable("pga_storage", now.get()).one({"pga_storage_pkey", {id}}));
}

std::vector<Storage> all_storages_ever() {
  std::vector<Storage> storages;
  CatalogTable("pga_storage").scan({"pga_storage_pkey"}, [&](const Row& row) {
    storages.push_back(read_storage(row));
  });
  return storages;
}

int64_t storage_id(const std::string& name) {
  return CatalogTable("pga_storage").one(live_storage(name)).number("storage_id");
}

void lock_storages(bool to_remove) {
  lock(to_remove ? AccessExclusiveLock : ShareUpdateExclusiveLock);
}

void register_storage(const NewStorage& added) {
  if (find_storage(added.name)) {
    throw Error(sqlstate::kDuplicateObject, fmt("storage \"{}\" already exists", added.name));
  }
  const std::string location = storage::location_of(added.uri);
  const std::string tmp_location = storage::location_of(added.tmp_uri);
  CatalogTable registry("tarn_storage");
  std::optional<std::string> taken_by;
  if (location == fmt("{}/{}", DataDir, storage_folder()) ||
      tmp_location == fmt("{}/{}", DataDir, marker_folder())) {
    taken_by = kDefaultStorage;
  }
  registry.scan({"tarn_storage_pkey"}, [&](const Row& row) {
    if (row.text("location") == location || row.text("tmp_location") == tmp_location) {
      taken_by = row.text("storage_name");
    }
  });
  if (taken_by) {
    throw Error(sqlstate::kDuplicateObject, fmt("storage \"{}\" already has that URI", *taken_by));
  }
  registry.insert(
      {{"storage_name", added.name}, {"location", location}, {"tmp_location", tmp_location}});
}

void add_storage(SnapshotRun& run, const NewStorage& added) {
  CatalogTable("pga_storage")
      .insert({{"storage_id", run.new_catalog_id()},
               {"begin_snapshot", run.snapshot()},
               {"storage_name", added.name},
               {"uri", added.uri},
               {"tmp_uri", added.tmp_uri},
               {"storage_type", int64_t{std::to_underlying(added.type)}},
               {"min_space", added.min_space},
               {"uri_id", add_uri(added.uri)},
               {"tmp_uri_id", add_uri(added.tmp_uri)},
               {"proxy_table_id", create_proxy(ProxyKind::Storage, added.name)}});
}

void unregister_storage(const std::string& name) {
  CatalogTable("tarn_storage").remove_all(registered_storage(name));
}

int64_t end_storage(SnapshotRun& run, const std::string& name) {
  CatalogTable storages("pga_storage");
  const Row row = storages.one(live_storage(name));
  storages.update(row, {{"end_snapshot", run.snapshot()}});
  drop_proxy(row.number("proxy_table_id"));
  return row.number("storage_id");
}

void add_default_storage(SnapshotRun& run) {
  add_storage(run, {kDefaultStorage, uri_of(storage_folder()), uri_of(marker_folder())});
}

void refresh_default_storage(const SnapshotRun& /*holds the commit lock*/) {
  CatalogTable storages("pga_storage");
  const Row row = storages.one({"pga_storage_pkey", {kDefaultStorageId}});
  if (row.text("uri") == uri_of(storage_folder())) return;
  storages.update(row, {{"uri", uri_of(storage_folder())}, {"tmp_uri", uri_of(marker_folder())}});
  CatalogTable uris("pga_uri");
  for (const auto& [column, folder] :
       {std::pair{"uri_id", storage_folder()}, {"tmp_uri_id", marker_folder()}}) {
    uris.update(uris.one({"pga_uri_pkey", {row.number(column)}}), uri_cells(uri_of(folder)));
  }
}

}  // namespace tarn::catalog
