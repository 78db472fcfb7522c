#include "cache/lookup.h"

#include "cache/demand.h"
#include "pg/engine_host.h"
#include "pg/settings.h"
#include "sqlgen/literal.h"

namespace tarn::cache {
namespace {

// Marking writes to the file system, which counts in a run of short queries.
void mark_unless_just_marked(const std::shared_ptr<const Bundle>& bundle) {
  static std::weak_ptr<const Bundle> latest;
  static std::chrono::steady_clock::time_point marked_at;
  const auto now = std::chrono::steady_clock::now();
  if (latest.lock() == bundle && now - marked_at < std::chrono::milliseconds(10)) return;
  bundle->mark_used();
  latest = bundle;
  marked_at = now;
}

std::shared_ptr<const OpenBundle> open_bundle(const std::shared_ptr<const Bundle>& bundle) try {
  if (!bundle->is_intact()) {
    bundle->remove();
    return nullptr;
  }
  OpenBundle opened{bundle, pg::engine_database()};
  opened.attachment = opened.database->attachments().open(bundle->path());
  if (!opened.attachment) return nullptr;
  mark_unless_just_marked(bundle);
  return std::make_shared<const OpenBundle>(std::move(opened));
} catch (const engine::EngineError&) {
  return nullptr;
}

// The engine skips row groups by the range, and tests the list on each row that is left.
std::string choice_among(const std::set<size_t>& indexes, size_t all) {
  if (indexes.size() == all) return {};
  const size_t first = *indexes.begin();
  const size_t last = *indexes.rbegin();
  std::string range = fmt(" WHERE file_index BETWEEN {} AND {}", first, last);
  if (last - first + 1 == indexes.size()) return range;
  return fmt("{} AND file_index IN ({})", range,
             join(indexes, ", ", [](size_t index) { return std::to_string(index); }));
}

// The bundles that were last found for each table. Listing a folder counts in a short query.
std::unordered_map<Oid, std::vector<std::weak_ptr<const Bundle>>> last_listed;

}  // namespace

std::string OpenBundle::read(std::span<const DataFile* const> files,
                             std::span<const Field> fields) const {
  std::string outputs;
  for (const Field& field : fields) {
    outputs += fmt("{} AS {}, ",
                   files[0]->columns.contains(field.id) ? fmt("c{}", field.id)
                                                        : sqlgen::literal(field.type, std::nullopt),
                   field.name);
  }
  std::set<size_t> indexes;
  for (const DataFile* file : files) indexes.insert(*bundle->index_of(*file));
  return fmt("(SELECT {}file_index, file_row_number FROM {}.main.rows{})", outputs,
             attachment->name(), choice_among(indexes, bundle->manifest().files.size()));
}

Lookup::Lookup(Oid table) : table_(table) {
  const auto listed = last_listed.find(table);
  if (listed == last_listed.end()) return;
  for (const auto& each : listed->second) {
    if (auto bundle = each.lock()) candidates_.push_back({std::move(bundle)});
  }
}

std::shared_ptr<const OpenBundle> Lookup::find(const DataFile& file,
                                               std::span<const Field> fields) {
  if (file.id == 0 || settings::cache_size_bytes() == 0) return nullptr;
  if (auto found = find_among_candidates(file, fields)) return found;
  if (!std::exchange(has_listed_, true)) {
    list_candidates();
    if (auto found = find_among_candidates(file, fields)) return found;
  }
  misses_.insert(file.id);
  return nullptr;
}

std::shared_ptr<const OpenBundle> Lookup::find_among_candidates(const DataFile& file,
                                                                std::span<const Field> fields) {
  for (auto& [bundle, opened] : candidates_) {
    if (!bundle->index_of(file) || !bundle->serves(file, fields)) continue;
    if (!opened) opened = open_bundle(bundle);
    if (*opened) return *opened;
  }
  return nullptr;
}

void Lookup::list_candidates() {
  const std::vector<std::shared_ptr<const Bundle>> bundles = Bundle::of_table(table_);
  for (const auto& bundle : bundles) {
    if (!std::ranges::contains(candidates_, bundle, &Candidate::bundle))
      candidates_.push_back({bundle});
  }
  last_listed.erase(table_);
  if (!bundles.empty()) last_listed[table_].assign(bundles.begin(), bundles.end());
}

void Lookup::note_misses() {
  note_demand(table_, std::vector(std::from_range, std::exchange(misses_, {})));
}

}  // namespace tarn::cache
