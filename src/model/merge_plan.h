// Chooses the files of one partition that compaction rewrites.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "model/scalar.h"

namespace tarn {

struct MergeCandidate {
  int64_t rows = 0;
  int64_t deleted_rows = 0;
  int64_t memory_bytes = 0;

  [[nodiscard]] int64_t live_bytes() const;
};

enum class Effort : uint8_t {
  // Only where it clearly pays, so that a trickle of writes rewrites each row a few times at most.
  Routine,
  Full,
};

// Indexes into `files`. A file is small below half of `buffer_bytes`, which no full one is.
[[nodiscard]] std::vector<size_t> plan_merge(std::span<const MergeCandidate> files,
                                             int64_t buffer_bytes, Effort effort);

struct KeyBounds {
  Scalar min;
  Scalar max;
};

// Indexes into `files`, in sets of two or more that overlap among themselves and with no other.
// Files that only meet in one value do not overlap.
[[nodiscard]] std::vector<std::vector<size_t>> overlapping_sets(std::span<const KeyBounds> files);

}  // namespace tarn
