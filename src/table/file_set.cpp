#include "table/file_set.h"

#include "table/file_projection.h"

namespace tarn {

bool Pruning::keeps(const DataFile& file) const {
  return may_match(condition,
                   [&](int column) { return stats_in_file(file, descriptor, number_of(column)); });
}

FileSet::FileSet(Files files) : files_(std::move(files)) {
  std::ranges::sort(files_, {}, [](const auto& file) { return file->ids.first(); });
  for (const auto& file : files_) {
    ids_.add(file->ids);
    rows_ += file->rows();
    has_outside_files_ |= file->outside_schema.has_value();
  }
}

const StatsTree& FileSet::tree_of(TupleDesc descriptor, int number) const {
  const FormData_pg_attribute* column = TupleDescAttr(descriptor, number - 1);
  const Type type = Codec::of(column->atttypid, column->atttypmod).type;
  const ColumnStats where_lacking = stats_in_file({.ids = RowIds({0, 1})}, descriptor, number);
  const auto known = trees_.find(number);
  if (known != trees_.end() && known->second.type == type &&
      known->second.where_lacking == where_lacking) {
    return known->second.stats;
  }
  StatsTree stats(files_.size(),
                  [&](size_t i) { return stats_in_file(*files_[i], descriptor, number); });
  return trees_.insert_or_assign(number, Tree{type, where_lacking, std::move(stats)})
      .first->second.stats;
}

const ColumnStats& FileSet::stats(TupleDesc descriptor, int number) const {
  return tree_of(descriptor, number).of_all();
}

FileSet::Files FileSet::matching(const Pruning& pruning) const {
  std::map<int, const StatsTree*> trees;
  const std::vector<size_t> candidates =
      StatsTree::candidates(files_.size(), pruning.condition, [&](int column) {
        const StatsTree*& tree = trees[column];
        if (tree == nullptr) tree = &tree_of(pruning.descriptor, pruning.number_of(column));
        return tree;
      });
  Files kept;
  for (const size_t i : candidates) {
    if (pruning.keeps(*files_[i])) kept.push_back(files_[i]);
  }
  return kept;
}

}  // namespace tarn
