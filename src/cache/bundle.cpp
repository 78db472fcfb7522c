#include "cache/bundle.h"

#include <fcntl.h>

#include "pg/checksums.h"

namespace tarn::cache {
namespace {

// Null for one that cannot be read.
std::shared_ptr<const Bundle> load_bundle(const std::string& stem) try {
  constexpr size_t kMostFiles = 100'000;
  static std::unordered_map<std::string, std::shared_ptr<const Bundle>> known;
  static size_t files = 0;
  if (const auto found = known.find(stem); found != known.end()) return found->second;
  const std::string text = storage::LocalStore().read_whole(stem + kManifestSuffix, [] {});
  std::optional<Manifest> manifest = Manifest::parse(text);
  if (!manifest) {
    Bundle::remove(stem);
    return nullptr;
  }
  if (files > kMostFiles) {
    known.clear();
    files = 0;
  }
  files += manifest->files.size() + manifest->columns.size();
  return known[stem] = std::make_shared<const Bundle>(stem, std::move(*manifest));
} catch (const Error&) {
  return nullptr;
}

}  // namespace

std::vector<std::filesystem::path> entries_in(const std::string& folder) {
  std::vector<std::filesystem::path> paths;
  std::error_code ignored;
  for (std::filesystem::directory_iterator entry(folder, ignored), end; entry != end;
       entry.increment(ignored)) {
    paths.push_back(entry->path());
  }
  return paths;
}

Bundle::Bundle(std::string stem, Manifest manifest)
    : stem_(std::move(stem)), manifest_(std::move(manifest)) {
  for (size_t i = 0; i < manifest_.files.size(); ++i) indexes_[manifest_.files[i]] = i;
}

std::vector<std::shared_ptr<const Bundle>> Bundle::of_table(Oid table) {
  std::vector<std::shared_ptr<const Bundle>> bundles;
  for (std::filesystem::path& path : entries_in(table_folder(table))) {
    if (path.extension() != kManifestSuffix) continue;
    if (auto bundle = load_bundle(path.replace_extension())) bundles.push_back(std::move(bundle));
  }
  return bundles;
}

std::optional<size_t> Bundle::index_of(const DataFile& file) const {
  const auto found = indexes_.find(file.path);
  return found != indexes_.end() ? std::optional(found->second) : std::nullopt;
}

bool Bundle::serves(const DataFile& file, std::span<const Field> fields) const {
  return std::ranges::all_of(fields, [&](const Field& field) {
    const auto held = manifest_.columns.find(field.id);
    if (held != manifest_.columns.end() && held->second == field.type) return true;
    return field.id < field_id(0, FieldSlot::Exact) && !file.columns.contains(field.id);
  });
}

bool Bundle::is_intact() const try {
  const storage::Digest& written = manifest_.digest;
  if (pg::is_known_intact(path(), written.bytes, written.crc32)) return true;
  const storage::LocalFile file(path(), O_RDONLY | O_NONBLOCK);
  return file.status().st_size == written.bytes &&
         pg::checksum_of(file, written.crc32) == written.crc32;
} catch (const Error&) {
  return false;
}

void Bundle::mark_used() const {
  std::error_code ignored;
  std::filesystem::last_write_time(stem_ + kManifestSuffix, std::chrono::file_clock::now(),
                                   ignored);
}

void Bundle::remove(const std::string& stem) {
  storage::remove_path(stem + kManifestSuffix);
  storage::remove_path(stem + kDataSuffix);
}

}  // namespace tarn::cache
