#include "cache/lookup.h"

#include "cache/demand.h"
#include "pg/engine_host.h"
#include "pg/settings.h"
#include "sqlgen/literal.h"

namespace tarn::cache {
namespace {

std::shared_ptr<const OpenBundle> open_bundle(const std::shared_ptr<const Bundle>& bundle) try {
  if (!bundle->is_intact()) {
    bundle->remove();
    return nullptr;
  }
  OpenBundle opened{bundle, pg::engine_database()};
  opened.attachment = opened.database->attachments().open(bundle->path());
  if (!opened.attachment) return nullptr;
  bundle->mark_used();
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

std::shared_ptr<const OpenBundle> Lookup::find(const DataFile& file,
                                               std::span<const Field> fields) {
  if (file.id == 0 || settings::cache_size_bytes() == 0) return nullptr;
  if (!candidates_) {
    candidates_.emplace();
    for (auto& bundle : Bundle::of_table(table_)) candidates_->push_back({std::move(bundle)});
  }
  for (auto& [bundle, opened] : *candidates_) {
    if (!bundle->index_of(file) || !bundle->serves(file, fields)) continue;
    if (!opened) opened = open_bundle(bundle);
    if (*opened) return *opened;
  }
  misses_.insert(file.id);
  return nullptr;
}

void Lookup::note_misses() {
  note_demand(table_, std::vector(std::from_range, std::exchange(misses_, {})));
}

}  // namespace tarn::cache
