#include "model/row_ids.h"

#include <algorithm>

#include "base/error.h"

namespace tarn {

RowId RowIds::at(int64_t position) const {
  for (const Run& run : runs_) {
    if (position < run.count) return run.first + position;
    position -= run.count;
  }
  throw Error(sqlstate::kDataCorrupted, "a data file has more rows than row ids");
}

std::optional<int64_t> RowIds::position_of(RowId id) const {
  int64_t before = 0;
  for (const Run& run : runs_) {
    if (run.contains(id)) return before + (id - run.first);
    before += run.count;
  }
  return std::nullopt;
}

void RowIds::append(Run run) {
  if (!runs_.empty() && end() == run.first) {
    runs_.back().count += run.count;
  } else {
    runs_.push_back(run);
  }
  size_ += run.count;
}

void RowIds::truncate(int64_t size) {
  while (size_ > size) {
    const int64_t dropped = std::min(runs_.back().count, size_ - size);
    size_ -= dropped;
    runs_.back().count -= dropped;
    if (runs_.back().count == 0) runs_.pop_back();
  }
}

}  // namespace tarn
