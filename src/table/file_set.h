// The committed files of a table at one time, arranged so that a statement need not look at each.
#pragma once

#include "model/condition.h"
#include "model/data_file.h"
#include "model/id_set.h"
#include "model/stats_tree.h"
#include "pg/server.h"

namespace tarn {

// A condition's columns as those of one table.
struct Pruning {
  const Condition& condition;
  TupleDesc descriptor;
  std::function<int(int)> number_of = std::identity();

  [[nodiscard]] bool keeps(const DataFile& file) const;
};

class FileSet {
 public:
  using Files = std::vector<std::shared_ptr<const DataFile>>;

  explicit FileSet(Files files = {});

  // In the order of their first row ids.
  [[nodiscard]] const Files& files() const { return files_; }
  [[nodiscard]] const IdSet& ids() const { return ids_; }
  [[nodiscard]] int64_t rows() const { return rows_; }
  [[nodiscard]] bool has_outside_files() const { return has_outside_files_; }

  // stats_in_file(), merged.
  [[nodiscard]] const ColumnStats& stats(TupleDesc descriptor, int number) const;

  [[nodiscard]] Files matching(const Pruning& pruning) const;

 private:
  struct Tree {
    Type type;
    ColumnStats where_lacking;  // these two can change while the files stay
    StatsTree stats;
  };

  [[nodiscard]] const StatsTree& tree_of(TupleDesc descriptor, int number) const;

  Files files_;
  IdSet ids_;
  int64_t rows_ = 0;
  bool has_outside_files_ = false;
  mutable std::map<int, Tree> trees_;  // made on first use
};

}  // namespace tarn
