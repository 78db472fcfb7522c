#include "maintenance/key_ranges.h"

extern "C" {
#include <optimizer/plancat.h>
}

#include "model/merge_plan.h"
#include "pg/relation.h"
#include "pg/settings.h"
#include "table/contents.h"

namespace tarn::maintenance {
namespace {

// A sorted file gives each range one run of ids, and an unsorted one a run for nearly every row.
constexpr size_t kMostRunsFromASortedFile = 16;
// The second does without the unsorted files that the first has met.
constexpr int kAttempts = 2;

void report_unsorted(Relation relation) {
  pg::call([&] {
    ereport(NOTICE,
            errmsg("some files of table \"%s\" stay out of the order of its sort key",
                   RelationGetRelationName(relation)),
            errhint("CLUSTER sorts the whole table."));
  });
}

}  // namespace

RangePlanner::RangePlanner(Relation relation, const IdSet& deleted, std::function<void()> tick)
    : relation_(relation),
      deleted_(deleted),
      tick_(std::move(tick)),
      key_(catalog::placement_of(relation->rd_id).sort_key),
      buffer_bytes_(static_cast<int64_t>(settings::write_buffer_bytes())) {}

int64_t RangePlanner::live_bytes(const Group& group) const {
  int64_t bytes = 0;
  int64_t inlined_rows = 0;
  for (const catalog::Stored& each : group) {
    const RowIds ids = piece_of(each).ids;
    const int64_t deleted = deleted_.count_in(ids);
    if (each.file) {
      bytes += MergeCandidate{ids.size(), deleted, each.file->memory_bytes}.live_bytes();
    } else {
      inlined_rows += ids.size() - deleted;
    }
  }
  if (inlined_rows == 0) return bytes;
  return bytes + (inlined_rows * pg::call(get_rel_data_width, relation_, nullptr));
}

KeyRanges RangePlanner::split(const Group& sources) const {
  const int64_t files = (live_bytes(sources) + buffer_bytes_ - 1) / buffer_bytes_;
  if (files < 2) return {};
  std::vector<Piece> pieces{std::from_range, sources | std::views::transform(piece_of)};
  IdSet hidden = deleted_.among(visible_ids(pieces));
  pieces = without(std::move(pieces), std::move(hidden));
  const int64_t rows_per_file = (visible_ids(pieces).size() + files - 1) / files;
  return split_by_key(relation_, std::move(pieces), rows_per_file, tick_);
}

Merge RangePlanner::plan(Group sources) const {
  std::vector<RowIds> files = key_.empty() ? std::vector<RowIds>() : split(sources).files;
  return {std::move(sources), std::move(files)};
}

std::vector<Group> RangePlanner::find_overlapping(const Group& files) const {
  Group bounded;
  std::vector<KeyBounds> bounds;
  for (const catalog::Stored& each : files) {
    const auto column = each.file->columns.find(key_.front());
    if (column == each.file->columns.end()) continue;
    const ColumnStats& stats = column->second.stats;
    if (!stats.min || !stats.max) continue;
    bounded.push_back(each);
    bounds.push_back({*stats.min, *stats.max});
  }
  std::vector<Group> groups;
  for (const std::vector<size_t>& members : overlapping_sets(bounds)) {
    Group& group = groups.emplace_back();
    for (const size_t index : members) group.push_back(bounded[index]);
  }
  return groups;
}

std::vector<Merge> RangePlanner::take_overlapping(Group& partition) const {
  if (key_.empty()) return {};
  // A few stray rows are cheap to read, and no reason to rewrite all that they overlap.
  const auto is_small = [&](const catalog::Stored& each) {
    return live_bytes({each}) < buffer_bytes_ / 2;
  };
  Group open = partition;
  if (live_bytes({std::from_range, partition | std::views::filter(is_small)}) < buffer_bytes_ / 2) {
    std::erase_if(open, is_small);
  }

  std::vector<Merge> merges;
  std::set<const DataFile*> taken;
  bool met_unsorted = false;
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    for (Group& group : find_overlapping(std::exchange(open, {}))) {
      KeyRanges ranges = split(group);
      if (ranges.scattered) {
        met_unsorted = true;
        IdSet scattered;
        scattered.add(*ranges.scattered);
        std::ranges::copy_if(group, std::back_inserter(open), [&](const catalog::Stored& each) {
          return scattered.among(each.file->ids).as_runs().runs().size() <=
                 kMostRunsFromASortedFile * each.file->ids.runs().size();
        });
      } else if (!ranges.files.empty()) {
        for (const catalog::Stored& each : group) taken.insert(each.file.get());
        merges.push_back({std::move(group), std::move(ranges.files)});
      }
    }
  }
  if (met_unsorted) report_unsorted(relation_);
  std::erase_if(partition, [&](const auto& each) { return taken.contains(each.file.get()); });
  return merges;
}

}  // namespace tarn::maintenance
