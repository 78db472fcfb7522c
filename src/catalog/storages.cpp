#include "catalog/storages.h"

#include "catalog/proxies.h"
#include "storage/local_file.h"

namespace tarn::catalog {
namespace {

constexpr int64_t kUriId = 1;
constexpr int64_t kTemporaryUriId = 2;
constexpr int64_t kLocalStorage = 0;

std::string uri_of(const std::string& folder) {
  return storage::file_uri(fmt("{}/{}", DataDir, folder));
}

Cells uri_row(int64_t id, const std::string& folder) {
  const std::string uri = uri_of(folder);
  return {
      {"uri_id", id}, {"uri", uri}, {"path", uri.substr(strlen("file://"))}, {"scheme", "file"}};
}

}  // namespace

std::string storage_folder(Oid database) { return fmt("tarn/{}/", database); }
std::string marker_folder() { return storage_folder() + "tmp/"; }

void add_default_storage(SnapshotRun& run) {
  CatalogTable uris("pga_uri");
  uris.insert(uri_row(kUriId, storage_folder()));
  uris.insert(uri_row(kTemporaryUriId, marker_folder()));
  CatalogTable("pga_storage")
      .insert({{"storage_id", run.new_catalog_id()},
               {"begin_snapshot", run.snapshot()},
               {"storage_name", "default"},
               {"uri", uri_of(storage_folder())},
               {"tmp_uri", uri_of(marker_folder())},
               {"storage_type", kLocalStorage},
               {"min_space", int64_t{0}},
               {"uri_id", kUriId},
               {"tmp_uri_id", kTemporaryUriId},
               {"proxy_table_id", create_proxy(ProxyKind::Storage, "default")}});
}

void refresh_default_storage(const SnapshotRun& /*holds the commit lock*/) {
  CatalogTable storages("pga_storage");
  const Row row = storages.one({"pga_storage_pkey", {kDefaultStorageId}});
  if (row.text("uri") == uri_of(storage_folder())) return;
  storages.update(row, {{"uri", uri_of(storage_folder())}, {"tmp_uri", uri_of(marker_folder())}});
  CatalogTable uris("pga_uri");
  uris.update(uris.one({"pga_uri_pkey", {kUriId}}), uri_row(kUriId, storage_folder()));
  uris.update(uris.one({"pga_uri_pkey", {kTemporaryUriId}}),
              uri_row(kTemporaryUriId, marker_folder()));
}

}  // namespace tarn::catalog
