#include "catalog/folders.h"

#include "catalog/proxies.h"
#include "catalog/snapshots.h"
#include "catalog/storages.h"

namespace tarn::catalog {
namespace {

Lookup registered_folder(const std::string& name) { return {"tarn_folder_pkey", {name}}; }
Lookup live_folder(const std::string& name) { return {"pga_folder_folder_name_idx", {name}}; }

Folder read_folder(const Row& row) {
  return {row.text("folder_name"), row.text("storage_name"), row.text("path"),
          static_cast<Oid>(row.number("proxy"))};
}

}  // namespace

std::vector<Folder> list_folders() {
  std::vector<Folder> folders;
  CatalogTable("tarn_folder").scan({"tarn_folder_pkey"}, [&](const Row& row) {
    folders.push_back(read_folder(row));
  });
  return folders;
}

Folder get_folder(const std::string& name) {
  const CatalogTable registry("tarn_folder");
  if (const auto row = registry.last(registered_folder(name))) return read_folder(*row);
  throw Error(sqlstate::kUndefinedObject, fmt("folder \"{}\" does not exist", name));
}

Folder use_folder(const std::string& name) {
  Folder folder = get_folder(name);
  const CatalogTable folders("pga_folder");
  if (const auto row = folders.last(live_folder(name))) {
    require_visible(row->number("begin_snapshot"), "folder", name);
  }
  return folder;
}

Folder register_folder(Folder folder) {
  for (const Folder& other : list_folders()) {
    if (other.name == folder.name) {
      throw Error(sqlstate::kDuplicateObject, fmt("folder \"{}\" already exists", other.name));
    }
    if (other.storage == folder.storage && other.path == folder.path) {
      throw Error(sqlstate::kDuplicateObject,
                  fmt("folder \"{}\" already has that path", other.name));
    }
  }
  folder.proxy = create_proxy_table();
  CatalogTable("tarn_folder")
      .insert({{"folder_name", folder.name},
               {"storage_name", folder.storage},
               {"path", folder.path},
               {"proxy", folder.proxy}});
  return folder;
}

void add_folder(SnapshotRun& run, const Folder& folder) {
  CatalogTable("pga_folder")
      .insert({{"folder_id", run.new_catalog_id()},
               {"begin_snapshot", run.snapshot()},
               {"path", folder.path},
               {"folder_name", folder.name},
               {"storage_id", storage_id(folder.storage)},
               {"proxy_table_id", register_proxy(ProxyKind::Folder, folder.name, folder.proxy)}});
}

void unregister_folder(const Folder& folder) {
  CatalogTable("tarn_folder").remove_all(registered_folder(folder.name));
  drop_proxy_table(folder.proxy);
}

int64_t end_folder(SnapshotRun& run, const std::string& name) {
  CatalogTable folders("pga_folder");
  const Row row = folders.one(live_folder(name));
  folders.update(row, {{"end_snapshot", run.snapshot()}});
  return row.number("folder_id");
}

}  // namespace tarn::catalog
