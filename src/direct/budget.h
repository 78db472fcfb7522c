// Bounds the memory of one run, and lets its caller stop it.
#pragma once

#include "direct/rows.h"

namespace tarn::direct {

// Called between the steps of a run, which it can end by throwing.
using Poll = void (*)();

class Budget {
 public:
  explicit Budget(Poll poll) : poll_(poll) {}

  // For every column that is made. Nothing is given back, so this bounds the time too.
  [[nodiscard]] ColumnPtr charge(ColumnPtr column) {
    poll_();
    bytes_ += column->memory();
    if (bytes_ > kMostBytes) decline();
    return column;
  }

 private:
  static constexpr size_t kMostBytes = size_t{48} << 20U;

  Poll poll_;
  size_t bytes_ = 0;
};

}  // namespace tarn::direct
