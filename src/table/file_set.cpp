#include "table/file_set.h"

#include "table/file_projection.h"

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

const FileSet::Tree& FileSet::tree_of(TupleDesc descriptor, int number) const {
  const FormData_pg_attribute* column = TupleDescAttr(descriptor, number - 1);
  Tree tree{Codec::of(column->atttypid, column->atttypmod).type,
            stats_in_file({.ids = RowIds({0, 1})}, descriptor, number)};
  const auto known = trees_.find(number);
  if (known != trees_.end() && known->second.type == tree.type &&
      known->second.where_lacking == tree.where_lacking) {
    return known->second;
  }
  tree.levels.push_back(merge_ranges(
      files_.size(), [&](size_t i) { return stats_in_file(*files_[i], descriptor, number); }));
  while (tree.levels.back().size() > 1) {
    const std::vector<ColumnStats>& below = tree.levels.back();
    tree.levels.push_back(merge_ranges(below.size(), [&](size_t i) { return below[i]; }));
  }
  return trees_[number] = std::move(tree);
}

const ColumnStats& FileSet::stats(TupleDesc descriptor, int number) const {
  return tree_of(descriptor, number).levels.back().front();
}

FileSet::Files FileSet::matching(const Pruning& pruning) const {
  std::map<int, const Tree*> trees;
  std::vector<size_t> sizes{files_.size()};  // of the files, and then of each level
  while (sizes.back() > 1) sizes.push_back((sizes.back() + kFanOut - 1) / kFanOut);
  std::vector<size_t> candidates(sizes.back());
  for (size_t level = sizes.size() - 1; level-- > 0;) {
    std::erase_if(candidates, [&](size_t range) {
      return !may_match(pruning.condition, [&](int column) {
        const Tree*& tree = trees[column];
        if (tree == nullptr) tree = &tree_of(pruning.descriptor, pruning.number_of(column));
        return tree->levels[level][range];
      });
    });
    candidates = members_of(candidates, sizes[level]);
  }
  Files kept;
  for (const size_t i : candidates) {
    if (pruning.keeps(*files_[i])) kept.push_back(files_[i]);
  }
  return kept;
}

}  // namespace tarn
