#include "model/stats_tree.h"

#include <algorithm>

namespace tarn {
namespace {

constexpr size_t kFanOut = 16;

// Of each kFanOut of them in turn. There is at least one.
std::vector<ColumnStats> merge_ranges(size_t count, const std::function<ColumnStats(size_t)>& of) {
  std::vector<ColumnStats> merged(std::max<size_t>(1, (count + kFanOut - 1) / kFanOut));
  for (size_t i = 0; i < count; ++i) merged[i / kFanOut].merge(of(i));
  return merged;
}

// The members of the ranges, among `count`.
std::vector<size_t> members_of(const std::vector<size_t>& ranges, size_t count) {
  std::vector<size_t> members;
  for (const size_t range : ranges) {
    for (size_t i = range * kFanOut; i < std::min(count, (range + 1) * kFanOut); ++i)
      members.push_back(i);
  }
  return members;
}

}  // namespace

StatsTree::StatsTree(size_t items, const std::function<ColumnStats(size_t)>& stats_of)
    : levels_{merge_ranges(items, stats_of)} {
  while (levels_.back().size() > 1) {
    const std::vector<ColumnStats>& below = levels_.back();
    levels_.push_back(merge_ranges(below.size(), [&](size_t i) { return below[i]; }));
  }
}

std::vector<size_t> StatsTree::candidates(size_t items, const Condition& condition,
                                          const std::function<const StatsTree*(int)>& tree_of) {
  std::vector<size_t> sizes{items};  // of the items, and then of each level
  while (sizes.back() > 1) sizes.push_back((sizes.back() + kFanOut - 1) / kFanOut);
  std::vector<size_t> candidates(sizes.back());
  for (size_t level = sizes.size() - 1; level-- > 0;) {
    std::erase_if(candidates, [&](size_t range) {
      return !may_match(condition, [&](int column) {
        const StatsTree* tree = tree_of(column);
        return tree != nullptr ? tree->levels_[level][range] : ColumnStats::unknown();
      });
    });
    candidates = members_of(candidates, sizes[level]);
  }
  return candidates;
}

}  // namespace tarn
