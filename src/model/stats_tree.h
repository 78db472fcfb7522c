// The statistics of ever longer ranges of some items, such as files, so that pruning need not look
// at each item.
#pragma once

#include <functional>
#include <vector>

#include "model/condition.h"

namespace tarn {

class StatsTree {
 public:
  StatsTree(size_t items, const std::function<ColumnStats(size_t item)>& stats_of);

  [[nodiscard]] const ColumnStats& of_all() const { return levels_.back().front(); }

  // The items in the ranges that may match, in order. A column without a tree rules out nothing.
  [[nodiscard]] static std::vector<size_t> candidates(
      size_t items, const Condition& condition,
      const std::function<const StatsTree*(int column)>& tree_of);

 private:
  std::vector<std::vector<ColumnStats>> levels_;  // the last has one range
};

}  // namespace tarn
