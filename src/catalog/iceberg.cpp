#include "catalog/iceberg.h"

#include "catalog/iceberg_files.h"
#include "catalog/snapshots.h"

namespace tarn::catalog {
namespace {

// One of the four tables, whose keys each extend that of the one before.
class Keyed {
 public:
  explicit Keyed(const char* name, Snapshot snapshot = SnapshotSelf)
      : table_(name, snapshot), index_(fmt("{}_pkey", name)) {}

  void scan(const Cells& key, const std::function<void(const Row&)>& visit) const {
    table_.scan(lookup(key), visit);
  }
  void remove(const Cells& key) { table_.remove_all(lookup(key)); }

  void save(const Cells& key, Cells cells) {
    if (const auto row = table_.last(lookup(key))) {
      table_.update(*row, cells);
      return;
    }
    cells.append_range(key);
    table_.insert(cells);
  }

 private:
  [[nodiscard]] Lookup lookup(const Cells& key) const {
    return {index_.c_str(), {std::from_range, key | std::views::transform(&Cell::value)}};
  }

  CatalogTable table_;
  std::string index_;
};

constexpr const char* kPublications = "tarn_iceberg";
constexpr const char* kParts = "tarn_iceberg_part";
constexpr const char* kManifests = "tarn_iceberg_manifest";
constexpr const char* kEntries = "tarn_iceberg_entry";

Cells key_of(Oid publication) { return {{"relation", publication}}; }

Cells key_of(const ManifestKey& key) {
  Cells cells = key.part.cells();
  cells.emplace_back("manifest", key.number);
  cells.emplace_back("content", int64_t{std::to_underlying(key.content)});
  return cells;
}

Cells key_of(const ManifestKey& key, const std::string& name) {
  Cells cells = key_of(key);
  cells.emplace_back("file_name", name);
  return cells;
}

std::vector<Publication> read_publications(const Cells& key) {
  const pg::FreshSnapshot now;  // not all callers hold the lock
  std::vector<Publication> found;
  Keyed(kPublications, now.get()).scan(key, [&](const Row& row) {
    found.push_back({.relation = static_cast<Oid>(row.number("relation")),
                     .uuid = row.text("table_uuid"),
                     .version = row.number("version"),
                     .snapshot = row.number("snapshot_id"),
                     .time = row.number("published_at"),
                     .metadata_uri = row.optional_text("metadata_location"),
                     .previous_metadata_uri = row.optional_text("previous_metadata_location"),
                     .schema_id = row.number("schema_id"),
                     .definition = row.number("definition"),
                     .name_mapping = row.text("name_mapping"),
                     .text_fields = {std::from_range, row.numbers("text_fields")}});
  });
  return found;
}

constexpr std::array kManifestNumbers{
    std::pair{"file_size_bytes", &iceberg::Manifest::bytes},
    std::pair{"version", &iceberg::Manifest::version},
    std::pair{"oldest_version", &iceberg::Manifest::oldest_version},
    std::pair{"added_files", &iceberg::Manifest::added_files},
    std::pair{"added_rows", &iceberg::Manifest::added_rows},
    std::pair{"existing_files", &iceberg::Manifest::existing_files},
    std::pair{"existing_rows", &iceberg::Manifest::existing_rows}};

iceberg::Manifest read_manifest(const Row& row) {
  iceberg::Manifest manifest{.uri = row.text("uri"),
                             .content = static_cast<iceberg::Content>(row.number("content"))};
  for (const auto& [column, member] : kManifestNumbers) manifest.*member = row.number(column);
  return manifest;
}

}  // namespace

bool can_be_published(Oid relation) {
  return pg::is_lake_table(relation) ||
         pg::call(get_rel_relkind, relation) == RELKIND_PARTITIONED_TABLE;
}

std::optional<Publication> find_publication(Oid relation) {
  std::vector<Publication> found = read_publications(key_of(relation));
  return found.empty() ? std::nullopt : std::optional(std::move(found.back()));
}

std::vector<Publication> list_publications() { return read_publications({}); }

void save_publication(const Publication& publication) {
  const auto number = [](int id) { return std::to_string(id); };
  Keyed(kPublications)
      .save(key_of(publication.relation),
            {{"table_uuid", publication.uuid},
             {"version", publication.version},
             {"snapshot_id", publication.snapshot},
             {"published_at", publication.time},
             {"metadata_location", publication.metadata_uri},
             {"previous_metadata_location", publication.previous_metadata_uri},
             {"schema_id", publication.schema_id},
             {"definition", publication.definition},
             {"name_mapping", publication.name_mapping},
             {"text_fields", fmt("{{{}}}", join(publication.text_fields, ",", number))}});
  pg::call(CommandCounterIncrement);
}

void end_publication(Oid relation) {
  for (const Part& part : list_parts(relation) | std::views::values) end_part(part);
  retire_iceberg_files({relation, 0});
  Keyed(kPublications).remove(key_of(relation));
  pg::call(CommandCounterIncrement);
}

std::string stamp_of(int64_t table_id, Snapshot snapshot) {
  // A delete lowers the count, and whatever makes up for that adds a file or a batch.
  const CatalogTable tables("pga_table_stats", snapshot);
  const auto row = tables.last({"pga_table_stats_pkey", {table_id}});
  if (!row) return {};
  return fmt("{} {} {}", row->number("file_changes"), row->number("record_count"),
             join(hidden_snapshots(snapshot), ",", [](int64_t id) { return std::to_string(id); }));
}

std::map<int64_t, Part> list_parts(Oid publication) {
  std::map<int64_t, Part> parts;
  Keyed(kParts).scan(key_of(publication), [&](const Row& row) {
    const int64_t table_id = row.number("table_id");
    parts[table_id] = {{publication, table_id},
                       row.number("shape"),
                       row.text("stamp"),
                       row.number("snapshot_id"),
                       row.number("last_file_id")};
  });
  return parts;
}

void save_part(const Part& part) {
  Keyed(kParts).save(part.key.cells(), {{"shape", part.shape},
                                        {"stamp", part.stamp},
                                        {"snapshot_id", part.snapshot},
                                        {"last_file_id", part.last_file_id}});
}

void end_part(const Part& part) {
  for (const char* table : {kEntries, kManifests, kParts}) Keyed(table).remove(part.key.cells());
  retire_iceberg_files(part.key);
  hold_data_files(part);
}

std::vector<iceberg::Manifest> list_manifests(Oid publication) {
  std::vector<iceberg::Manifest> manifests;
  Keyed(kManifests).scan(key_of(publication), [&](const Row& row) {
    manifests.push_back(read_manifest(row));
  });
  return manifests;
}

std::vector<ListedManifest> list_manifests(const PartKey& part) {
  std::vector<ListedManifest> manifests;
  Keyed(kManifests).scan(part.cells(), [&](const Row& row) {
    manifests.push_back(
        {row.number("manifest"), read_manifest(row), IdSet::deserialize(row.text("row_ids"))});
  });
  return manifests;
}

void save_manifest(const ManifestKey& key, const iceberg::Manifest& summary, const IdSet& ids) {
  Cells cells{{"uri", summary.uri}, {"row_ids", ids.serialize()}};
  for (const auto& [column, member] : kManifestNumbers) cells.emplace_back(column, summary.*member);
  Keyed(kManifests).save(key_of(key), std::move(cells));
}

void remove_manifest(const ManifestKey& key) { Keyed(kManifests).remove(key_of(key)); }

std::map<std::string, ListedFile> list_entries(const ManifestKey& key) {
  std::map<std::string, ListedFile> files;
  Keyed(kEntries).scan(key_of(key), [&](const Row& row) {
    files[row.text("file_name")] = {
        {row.number("version"), row.number("record_count"), row.text("description")},
        row.text("uri"),
        row.text("row_ids")};
  });
  return files;
}

void save_entry(const ManifestKey& key, const std::string& name, const ListedFile& file) {
  Keyed(kEntries).save(key_of(key, name), {{"version", file.entry.version},
                                           {"record_count", file.entry.rows},
                                           {"description", file.entry.description},
                                           {"uri", file.uri},
                                           {"row_ids", file.ids}});
}

void remove_entry(const ManifestKey& key, const std::string& name) {
  Keyed(kEntries).remove(key_of(key, name));
}

}  // namespace tarn::catalog
