#include "maintenance/caching.h"

#include "cache/keeper.h"
#include "node/remote_table.h"
#include "pg/progress.h"
#include "pg/relation.h"
#include "pg/settings.h"
#include "table/contents.h"
#include "table/file_check.h"
#include "table/file_projection.h"
#include "table/file_read.h"

namespace tarn::maintenance {
namespace {

using Files = std::vector<const DataFile*>;

// A bundle is the unit of eviction, so the cache must hold several. Within that it is as large as
// can be: the engine aggregates a union of three a half slower than one table.
constexpr int64_t kFewestBundles = 4;
// How many times larger than its files a copy is taken to be, until one has been measured.
constexpr double kFearedExpansion = 5;
// Of the largest bundle, the part that is copied first in order to measure that.
constexpr int64_t kPartToMeasure = 8;

int64_t bytes_in(const Files& files) {
  return std::ranges::fold_left(files | std::views::transform(&DataFile::bytes), 0L, std::plus());
}

// A table's files against its bundles. It needs no lock once it is made: the snapshot keeps the
// files.
class Coverage {
 public:
  Coverage(Relation relation, const Contents& contents)
      : table_(relation->rd_id), live_(contents.committed) {
    for (const Attribute& column : attributes_of(relation->rd_att))
      fields_.push_back(field_for_engine(column.field.id, column.field.type));
    std::set<const DataFile*> covered;
    for (auto& bundle : cache::Bundle::of_table(table_)) {
      Files files;
      for (const auto& file : live_->files()) {
        if (bundle->index_of(*file)) files.push_back(file.get());
      }
      if (!is_worth_keeping(*bundle, files)) {
        bundle->remove();
        continue;
      }
      covered.insert_range(files);
      bundles_.push_back({std::move(bundle), std::move(files)});
    }
    for (const auto& file : live_->files()) {
      if (!covered.contains(file.get())) uncached_.push_back(file.get());
    }
  }

  // Returns the number of files that are then cached.
  int64_t fill(const cache::Keeper& keeper, const std::function<bool(const DataFile&)>& is_wanted,
               cache::Time spare_since, int most_bundles) {
    const int64_t room = keeper.capacity() / kFewestBundles;
    Files wanted = uncached_;
    std::erase_if(wanted, [&](const DataFile* file) { return !is_wanted(*file); });
    pg::Progress progress("prewarm", table_, 0);
    for (const DataFile* file : wanted) progress.expect(file->rows());
    for (auto next = wanted.begin(); next != wanted.end() && most_bundles > 0;) {
      const std::optional<double> measured = expansion();
      auto largest =
          static_cast<int64_t>(static_cast<double>(room) / measured.value_or(kFearedExpansion));
      if (!measured && bytes_in(wanted) > largest) {
        largest /= kPartToMeasure;
      } else {
        --most_bundles;
      }
      Files files{*next++};
      for (int64_t bytes = files[0]->bytes; next != wanted.end(); files.push_back(*next++)) {
        bytes += (*next)->bytes;
        if (bytes > largest) break;
      }
      if (!add_bundle(keeper, files, largest, spare_since)) break;
      for (const DataFile* file : files) progress.advance(file->rows());
    }
    int64_t cached = 0;
    for (const Part& part : bundles_) cached += std::ssize(part.files);
    return cached;
  }

 private:
  struct Part {
    std::shared_ptr<const cache::Bundle> bundle;
    Files files;  // the live ones
  };

  [[nodiscard]] std::optional<double> expansion() const {
    int64_t copied = 0;
    int64_t original = 0;
    for (const Part& part : bundles_) {
      copied += part.bundle->manifest().digest.bytes;
      original += bytes_in(part.files);
    }
    constexpr int64_t kMostlyPadding = int64_t{2} << 20U;
    if (copied < kMostlyPadding) return std::nullopt;
    return std::max(static_cast<double>(copied) / static_cast<double>(original), 1.0);
  }

  [[nodiscard]] bool is_worth_keeping(const cache::Bundle& bundle, const Files& live) const {
    const auto has_old_type = [&](const Field& field) {
      const auto held = bundle.manifest().columns.find(field.id);
      return held != bundle.manifest().columns.end() && held->second != field.type;
    };
    return live.size() * 2 > bundle.manifest().files.size() &&
           std::ranges::none_of(fields_, has_old_type) && bundle.is_intact();
  }

  // It takes in the bundles that are not much larger, so that a growing table has few of them, and
  // each row is copied few times.
  bool add_bundle(const cache::Keeper& keeper, Files files, int64_t largest,
                  cache::Time spare_since) {
    std::ranges::sort(bundles_, std::greater(), [](const Part& it) { return bytes_in(it.files); });
    auto merged = bundles_.end();
    for (; merged != bundles_.begin(); files.append_range((--merged)->files)) {
      const int64_t bytes = bytes_in(std::prev(merged)->files);
      if (bytes > 2 * bytes_in(files) || bytes + bytes_in(files) > largest) break;
    }
    std::ranges::sort(files, {}, [](const DataFile* file) { return file->ids.first(); });

    std::vector<Field> fields = fields_;
    std::erase_if(fields, [&](const Field& field) {
      return std::ranges::any_of(files, [&](const DataFile* file) {
        const auto stored = file->columns.find(field.id);
        return stored != file->columns.end() && stored->second.stats.has_negative_zero;
      });
    });
    std::vector<Files> runs;
    for (const DataFile* file : files) {
      check_file(*file);
      if (runs.empty() || !FileRead::read_alike(*runs.back()[0], *file, fields))
        runs.emplace_back();
      runs.back().push_back(file);
    }
    auto bundle = keeper.add(table_, runs, fields, spare_since);
    if (!bundle) return false;
    for (const Part& part : std::span(merged, bundles_.end())) part.bundle->remove();
    bundles_.erase(merged, bundles_.end());
    bundles_.push_back({std::move(bundle), std::move(files)});
    return true;
  }

  Oid table_;
  std::shared_ptr<const FileSet> live_;
  std::vector<Field> fields_;
  std::vector<Part> bundles_;
  Files uncached_;
};

}  // namespace

int64_t prewarm(Relation relation) {
  if (settings::cache_size_bytes() == 0) return 0;
  const std::unique_ptr<cache::Keeper> keeper = cache::Keeper::become();
  // A table that is larger than the cache must not evict itself.
  const cache::Time start = std::chrono::file_clock::now();
  Coverage coverage(relation, node::is_remote(relation)
                                  ? node::contents_of(relation)
                                  : list_contents(relation, GetActiveSnapshot()));
  for (const auto& bundle : cache::Bundle::of_table(relation->rd_id)) bundle->mark_used();
  return coverage.fill(*keeper, [](const DataFile&) { return true; }, start, INT_MAX);
}

std::vector<Oid> tables_in_cache() {
  std::vector<Oid> tables;
  for (const auto& path : cache::entries_in(cache::database_folder()))
    tables.push_back(atooid(path.filename().c_str()));
  return tables;
}

void tend_cache(Oid table) {
  const std::unique_ptr<cache::Keeper> keeper = cache::Keeper::try_become();
  if (!keeper || !pg::call(ConditionalLockRelationOid, table, AccessShareLock)) return;
  if (settings::cache_size_bytes() == 0 || !pg::is_lake_table(table)) {
    storage::remove_path(cache::table_folder(table));
    return;
  }
  const cache::Demand demand = cache::take_demand(table);
  const bool is_remote = node::is_remote(table);
  if (is_remote && demand.file_ids.empty()) return;  // an idle node leaves its catalog server alone
  std::optional<pg::OpenRelation> relation(std::in_place, table, NoLock);
  Coverage coverage(relation->get(), is_remote
                                         ? node::contents_for_worker(relation->get())
                                         : list_contents(relation->get(), GetActiveSnapshot()));
  relation.reset();
  pg::call(UnlockRelationOid, table, AccessShareLock);  // so that DDL does not wait for the copy
  if (demand.file_ids.empty()) return;
  // What has been used since is in more demand, and evicting it would only churn. One bundle in a
  // pass leaves time for other work.
  coverage.fill(
      *keeper, [&](const DataFile& file) { return demand.file_ids.contains(file.id); },
      demand.since, 1);
}

void trim_cache() {
  if (cache::entries_in(cache::kRoot).empty()) return;
  const std::unique_ptr<cache::Keeper> keeper = cache::Keeper::try_become();
  if (!keeper) return;
  keeper->forget_dropped_databases();
  if (settings::cache_size_bytes() > 0) keeper->make_room(0);
}

}  // namespace tarn::maintenance
