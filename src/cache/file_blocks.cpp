#include "cache/file_blocks.h"

#include "base/lru.h"
#include "base/text.h"

namespace tarn::cache {
namespace {

constexpr size_t kMostDecodedBytes = size_t{32} << 20U;
constexpr size_t kBytesPerEntry = 400;  // besides its values
constexpr size_t kMostWanted = 3000;    // about as many as can stay decoded

using BlockKey = std::pair<FileField, size_t>;

Lru<BlockKey, Column> decoded(kMostDecodedBytes);
Lru<BlockKey, bool> wanted(kMostWanted);

// Returns whether that is news.
bool note_wanted(const BlockKey& key) {
  static const auto kYes = std::make_shared<const bool>(true);
  if (wanted.find(key)) return false;
  wanted.add(key, kYes, 1);
  return true;
}

void collect_columns(const Condition& condition, std::set<int>& columns) {
  if (condition.test != Condition::Test::All && condition.test != Condition::Test::Any)
    columns.insert(condition.column);
  for (const Condition& part : condition.parts) collect_columns(part, columns);
}

}  // namespace

bool FileBlocks::note_file() const {
  constexpr int kNoField = 0;
  return note_wanted({FileField::of(*bundle_, file_, kNoField), 0});
}

bool FileBlocks::choose(const Condition& condition, const std::function<int(int)>& field_of,
                        int64_t most_rows) {
  std::set<int> columns;
  collect_columns(condition, columns);
  const auto by_field = Zones::of(reader_, *bundle_, file_,
                                  {std::from_range, columns | std::views::transform(field_of)});
  for (const int column : columns) {
    if (by_field.contains(field_of(column))) zones_[column] = by_field.at(field_of(column));
  }
  const auto tree_of = [&](int column) {
    const auto found = zones_.find(column);
    return found != zones_.end() ? &found->second->tree() : nullptr;
  };
  for (const size_t block : StatsTree::candidates(blocks_in(file_), condition, tree_of)) {
    if (!may_match(condition, [&](int column) { return stats(block, column); })) continue;
    rows_ += positions_of(block, file_.rows()).count;
    if (rows_ > most_rows) return false;
    chosen_.push_back(block);
  }
  return true;
}

ColumnStats FileBlocks::stats(size_t block, int column) const {
  const auto found = zones_.find(column);
  return found != zones_.end() ? found->second->stats(block) : ColumnStats::unknown();
}

std::optional<int64_t> FileBlocks::bytes() const {
  if (chosen_.empty()) return 0;
  std::set<int> strings;
  size_t row_bytes = 0;
  for (const Field& field : fields_) {
    if (field.type.is_string()) strings.insert(field.id);
    row_bytes += 1 + (field.type.is_string() ? sizeof(size_t) : field.type.width());
  }
  const auto zones = Zones::of(reader_, *bundle_, file_, strings);
  if (zones.size() < strings.size()) return std::nullopt;
  int64_t bytes = rows_ * static_cast<int64_t>(row_bytes);
  for (const auto& each : zones | std::views::values) {
    for (const size_t block : chosen_) bytes += each->string_bytes(block);
  }
  return bytes;
}

size_t FileBlocks::note_demand() const {
  size_t unheard_of = 0;
  for (const Field& field : fields_) {
    BlockKey key(FileField::of(*bundle_, file_, field.id), 0);
    for (const size_t block : chosen_) {
      key.second = block;
      if (!decoded.find(key) && note_wanted(key)) ++unheard_of;
    }
  }
  return unheard_of;
}

std::vector<FileBlocks::Columns> FileBlocks::read() const {
  const std::span<const size_t> blocks = chosen_;
  std::vector<Columns> found(blocks.size(), Columns(fields_.size()));
  // Places in `blocks` and in `fields_`.
  std::set<size_t> lacking_blocks;
  std::set<size_t> lacking_fields;
  for (size_t f = 0; f < fields_.size(); ++f) {
    BlockKey key(FileField::of(*bundle_, file_, fields_[f].id), 0);
    for (size_t b = 0; b < blocks.size(); ++b) {
      key.second = blocks[b];
      if ((found[b][f] = decoded.find(key))) continue;
      lacking_blocks.insert(b);
      lacking_fields.insert(f);
    }
  }
  if (lacking_blocks.empty()) return found;

  const auto at = [](const std::set<size_t>& places, auto all) {
    return std::vector(std::from_range,
                       places | std::views::transform([=](size_t i) { return all[i]; }));
  };
  auto fresh = decode(at(lacking_blocks, blocks), at(lacking_fields, fields_));
  for (const auto& [b, columns] : std::views::zip(lacking_blocks, fresh)) {
    for (const auto& [f, column] : std::views::zip(lacking_fields, columns)) {
      found[b][f] = std::make_shared<const Column>(std::move(column));
      decoded.add({FileField::of(*bundle_, file_, fields_[f].id), blocks[b]}, found[b][f],
                  found[b][f]->memory() + kBytesPerEntry);
    }
  }
  return found;
}

std::vector<std::vector<Column>> FileBlocks::decode(std::span<const size_t> blocks,
                                                    std::span<const Field> fields) const {
  std::vector<Type> types;
  std::string outputs;
  for (const Field& field : fields) {
    types.push_back(field.type);
    outputs += fmt("c{}, ", field.id);
  }
  std::vector<Run> runs;
  for (const size_t block : blocks) runs.push_back(positions_of(block, file_.rows()));
  // The engine skips row groups by a range, but not by several.
  std::vector<std::string> selects;
  for (const auto& neighbours :
       runs | std::views::chunk_by([](Run a, Run b) { return a.end() == b.first; })) {
    selects.push_back(
        fmt("SELECT {}file_row_number FROM {}.main.rows WHERE file_index = {} AND file_row_number "
            "BETWEEN {} AND {}",
            outputs, bundle_->attachment->name(), *bundle_->bundle->index_of(file_),
            neighbours.front().first, neighbours.back().end() - 1));
  }
  return reader_.read(*bundle_->database, join(selects, " UNION ALL "), types, runs);
}

}  // namespace tarn::cache
