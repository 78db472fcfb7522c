// The ids of the rows of a file or batch, in row order.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

namespace tarn {

using RowId = int64_t;

// Consecutive row ids or positions.
struct Run {
  int64_t first = 0;
  int64_t count = 0;

  bool operator==(const Run&) const = default;
  [[nodiscard]] int64_t end() const { return first + count; }
  [[nodiscard]] bool contains(int64_t value) const { return value >= first && value < end(); }
};

// Writers reserve ids in growing ranges, so there are usually few runs. Ids rise with the position.
class RowIds {
 public:
  RowIds() = default;
  explicit RowIds(Run run) { append(run); }

  [[nodiscard]] const std::vector<Run>& runs() const { return runs_; }
  [[nodiscard]] int64_t size() const { return size_; }
  [[nodiscard]] RowId first() const { return runs_.front().first; }
  [[nodiscard]] RowId end() const { return runs_.back().end(); }

  [[nodiscard]] RowId at(int64_t position) const;
  [[nodiscard]] RowIds at(Run positions) const;
  [[nodiscard]] std::optional<int64_t> position_of(RowId id) const;

  void append(Run run);
  void truncate(int64_t size);

 private:
  [[nodiscard]] size_t run_at(int64_t position) const;

  std::vector<Run> runs_;
  std::vector<int64_t> starts_;  // the position of each run
  int64_t size_ = 0;
};

}  // namespace tarn
