// Deals the rows that compaction moves to files by ranges of the table's sort key.
#pragma once

#include "catalog/contents.h"
#include "table/key_order.h"

namespace tarn::maintenance {

using Group = std::vector<catalog::Stored>;  // rewritten together

struct Merge {
  Group sources;
  // The ids of each new file. Without any, the files are filled in the order of the ids.
  std::vector<RowIds> files;
};

class RangePlanner {
 public:
  // `deleted` must outlive it. `tick` is called for each row that it sorts.
  RangePlanner(Relation relation, const IdSet& deleted, std::function<void()> tick);

  // Takes files whose ranges overlap out of `partition`, and plans files that do not.
  [[nodiscard]] std::vector<Merge> take_overlapping(Group& partition) const;

  // By ranges, if the rows fill several files and were sorted when they came.
  [[nodiscard]] Merge plan(Group sources) const;

 private:
  [[nodiscard]] int64_t live_bytes(const Group& group) const;
  [[nodiscard]] std::vector<Group> find_overlapping(const Group& files) const;
  [[nodiscard]] KeyRanges split(const Group& sources) const;

  Relation relation_;
  const IdSet& deleted_;
  std::function<void()> tick_;
  std::vector<int> key_;
  int64_t buffer_bytes_;
};

}  // namespace tarn::maintenance
