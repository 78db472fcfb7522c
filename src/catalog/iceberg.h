// What has been published as Iceberg, so that the next version need write only what has changed.
//
// A *publication* is of a lake table or a partitioned table. It has a *part* for each lake table
// with rows in it, and each part has its own manifests. Only the holder of the published table's
// maintenance lock changes these rows.
#pragma once

#include "catalog/catalog_table.h"
#include "iceberg/manifest.h"
#include "model/id_set.h"

namespace tarn::catalog {

struct Publication {
  Oid relation = InvalidOid;
  std::string uuid;     // also the name of its folder
  int64_t version = 0;  // 0 until there is one
  int64_t snapshot = 0;
  TimestampTz time = 0;
  std::optional<std::string> metadata_uri;
  std::optional<std::string> previous_metadata_uri;
  int64_t schema_id = 0;
  int64_t definition = 0;  // a hash of the folder and the schema
  std::string name_mapping;
  std::set<int> text_fields;  // the columns that have had a value that Iceberg cannot hold
};

[[nodiscard]] bool can_be_published(Oid relation);

[[nodiscard]] std::optional<Publication> find_publication(Oid relation);
[[nodiscard]] std::vector<Publication> list_publications();
void save_publication(const Publication& publication);
// Retires its files.
void end_publication(Oid relation);

struct PartKey {
  Oid publication;
  int64_t table_id;  // 0 stands for the publication as a whole

  [[nodiscard]] std::vector<Cell::Value> keys() const { return {int64_t{publication}, table_id}; }
  [[nodiscard]] Cells cells() const { return {{"relation", publication}, {"table_id", table_id}}; }
};

struct Part {
  PartKey key;
  int64_t shape = 0;     // a hash of all that, once changed, makes every entry stale
  std::string stamp;     // see stamp_of()
  int64_t snapshot = 0;  // every file that it names ends after this one
  int64_t last_file_id = 0;
};

// Changes whenever the rows in the table's files do, unless an inlined batch then shows it.
[[nodiscard]] std::string stamp_of(int64_t table_id, Snapshot snapshot);

[[nodiscard]] std::map<int64_t, Part> list_parts(Oid publication);  // by table id
void save_part(const Part& part);
// Retires its files, and holds the table's.
void end_part(const Part& part);

// A data manifest and a delete manifest of the same number are about the same data files.
struct ManifestKey {
  PartKey part;
  int64_t number;
  iceberg::Content content;
};

struct ListedManifest {
  int64_t number;
  iceberg::Manifest summary;
  IdSet ids;  // the rows that its files hold, or delete
};

[[nodiscard]] std::vector<iceberg::Manifest> list_manifests(Oid publication);
[[nodiscard]] std::vector<ListedManifest> list_manifests(const PartKey& part);
void save_manifest(const ManifestKey& key, const iceberg::Manifest& summary, const IdSet& ids);
void remove_manifest(const ManifestKey& key);

struct ListedFile {
  iceberg::Entry entry;
  std::string uri;
  std::string ids;  // of a data file's rows, serialized
};

// By the name of the table's own data file.
[[nodiscard]] std::map<std::string, ListedFile> list_entries(const ManifestKey& key);
void save_entry(const ManifestKey& key, const std::string& name, const ListedFile& file);
void remove_entry(const ManifestKey& key, const std::string& name);

}  // namespace tarn::catalog
