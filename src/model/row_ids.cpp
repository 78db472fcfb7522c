#include "model/row_ids.h"

#include <algorithm>

#include "base/error.h"

namespace tarn {

size_t RowIds::run_at(int64_t position) const {
  if (position < 0 || position >= size_) {
    throw Error(sqlstate::kDataCorrupted, "a data file has more rows than row ids");
  }
  return std::ranges::upper_bound(starts_, position) - starts_.begin() - 1;
}

RowId RowIds::at(int64_t position) const {
  const size_t run = run_at(position);
  return runs_[run].first + (position - starts_[run]);
}

RowIds RowIds::at(Run positions) const {
  RowIds part;
  while (part.size() < positions.count) {
    const RowId first = at(positions.first + part.size());
    const Run& run = runs_[run_at(positions.first + part.size())];
    part.append({first, std::min(run.end() - first, positions.count - part.size())});
  }
  return part;
}

std::optional<int64_t> RowIds::position_of(RowId id) const {
  const auto run = std::ranges::upper_bound(runs_, id, {}, &Run::end);
  if (run == runs_.end() || !run->contains(id)) return std::nullopt;
  return starts_[run - runs_.begin()] + (id - run->first);
}

void RowIds::append(Run run) {
  if (!runs_.empty() && end() == run.first) {
    runs_.back().count += run.count;
  } else {
    runs_.push_back(run);
    starts_.push_back(size_);
  }
  size_ += run.count;
}

void RowIds::truncate(int64_t size) {
  if (size >= size_) return;
  while (!starts_.empty() && starts_.back() >= size) {
    starts_.pop_back();
    runs_.pop_back();
  }
  if (!runs_.empty()) runs_.back().count = size - starts_.back();
  size_ = size;
}

}  // namespace tarn
