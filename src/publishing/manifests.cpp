#include "publishing/manifests.h"

#include "publishing/delete_files.h"
#include "table/cleanup.h"

namespace tarn::publishing {
namespace {

// Each version rewrites a manifest and the list of all. This keeps both small up to many files.
constexpr int64_t kFilesPerManifest = 256;

std::string name_of(const DataFile& file) { return file.path.substr(file.path.rfind('/') + 1); }
std::string deletes_role(const std::string& name) { return "deletes from " + name; }

bool are_equal(const IdSet& one, const IdSet& other) {
  return one.size() == other.size() && one.among(other).size() == one.size();
}

IdSet ids_of(const DataFile& file) {
  IdSet ids;
  ids.add(file.ids);
  return ids;
}

}  // namespace

std::string copy_role(const DataFile& file) { return "copy of " + name_of(file); }

std::map<std::string, catalog::ListedFile>& Manifests::Listing::files() {
  if (!loaded) loaded = catalog::list_entries(key);
  return *loaded;
}

void Manifests::Listing::put(const std::string& name, catalog::ListedFile file) {
  catalog::save_entry(key, name, files().insert_or_assign(name, std::move(file)).first->second);
  count = std::ssize(files());
  is_changed = true;
}

bool Manifests::Listing::erase(const std::string& name) {
  if (files().erase(name) == 0) return false;
  catalog::remove_entry(key, name);
  --count;
  is_changed = true;
  return true;
}

Manifests::Manifests(catalog::PartKey part, int64_t version, Folder& folder)
    : part_(part), version_(version), folder_(folder) {
  for (catalog::ListedManifest& listed : catalog::list_manifests(part)) {
    const bool is_data = listed.summary.content == iceberg::Content::Data;
    if (is_data) all_ids_.add(listed.ids);
    Listing& listing = is_data ? pair(listed.number).data : pair(listed.number).deletes;
    listing.ids = std::move(listed.ids);
    listing.count = listed.summary.files();
  }
}

Manifests::Pair& Manifests::pair(int64_t number) {
  const auto [found, is_new] = pairs_.try_emplace(number);
  if (is_new) {
    found->second.data.key = {part_, number, iceberg::Content::Data};
    found->second.deletes.key = {part_, number, iceberg::Content::Deletes};
  }
  return found->second;
}

bool Manifests::has_rows_of(const DataFile& file) const {
  return all_ids_.contains(file.ids.first());
}

bool Manifests::remove(const DataFile& file) {
  const std::string name = name_of(file);
  for (auto& [data, deletes] : pairs_ | std::views::values) {
    if (!data.ids.contains(file.ids.first()) || !data.erase(name)) continue;
    catalog::retire_iceberg_file(part_, copy_role(file));
    if (deletes.erase(name)) catalog::retire_iceberg_file(part_, deletes_role(name));
    const IdSet gone = ids_of(file);
    for (IdSet* ids : {&data.ids, &deletes.ids, &all_ids_}) ids->remove(gone);
    return true;
  }
  return false;
}

void Manifests::add(const DataFile& file, const std::string& uri, iceberg::Entry entry) {
  while (pair(first_with_room_).data.count >= kFilesPerManifest) ++first_with_room_;
  Listing& data = pair(first_with_room_).data;
  data.put(name_of(file), {std::move(entry), uri, ids_of(file).serialize()});
  data.ids.add(file.ids);
  all_ids_.add(file.ids);
}

void Manifests::set_deleted(const IdSet& deleted) {
  for (Pair& each : pairs_ | std::views::values) {
    IdSet own = deleted.among(each.data.ids);
    if (are_equal(own, each.deletes.ids)) continue;
    renew_deletes(each, own);
    each.deletes.ids = std::move(own);
  }
}

void Manifests::renew_deletes(Pair& pair, const IdSet& deleted) {
  for (const auto& [name, file] : pair.data.files()) {
    const IdSet ids = IdSet::deserialize(file.ids);
    const IdSet own = deleted.among(ids);
    if (are_equal(own, pair.deletes.ids.among(ids))) continue;
    if (own.empty()) {  // a hidden snapshot has been shown again
      pair.deletes.erase(name);
      catalog::retire_iceberg_file(part_, deletes_role(name));
      continue;
    }
    const new_files::Destination destination = folder_.reserve("deletes-", kDataFileExtension);
    const int64_t bytes = write_delete_file(file.uri, ids.as_runs(), own, destination);
    const std::string uri = folder_.adopt(part_, deletes_role(name), destination.path);
    pair.deletes.put(name,
                     {iceberg::delete_entry(version_, uri, bytes, own.size(), file.uri), uri});
  }
}

bool Manifests::save(const iceberg::Schema& schema) {
  bool is_any_changed = false;
  for (Pair& each : pairs_ | std::views::values) {
    for (Listing* listing : {&each.data, &each.deletes}) {
      if (listing->is_changed) save(*listing, schema);
      is_any_changed |= listing->is_changed;
    }
  }
  return is_any_changed;
}

void Manifests::save(Listing& listing, const iceberg::Schema& schema) {
  const catalog::ManifestKey& key = listing.key;
  const std::string role = fmt("manifest {}.{}", key.number, std::to_underlying(key.content));
  if (listing.count == 0) {
    catalog::remove_manifest(key);
    catalog::retire_iceberg_file(part_, role);
    return;
  }
  std::vector<iceberg::Entry> entries;
  for (const catalog::ListedFile& file : listing.files() | std::views::values)
    entries.push_back(file.entry);
  auto [summary, bytes] = iceberg::write_manifest(key.content, version_, schema, entries);
  summary.uri = folder_.write(part_, role, "manifest-", ".avro", bytes);
  catalog::save_manifest(key, summary, listing.ids);
}

}  // namespace tarn::publishing
