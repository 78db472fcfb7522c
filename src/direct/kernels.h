// A kernel computes what the engine does for one pattern of ir::Call.
#pragma once

#include <string>
#include <unordered_map>

#include "direct/expression.h"

namespace tarn::direct {

using Kernel = std::function<ColumnPtr(const Call&)>;
using Kernels = std::unordered_map<std::string, Kernel>;

void add_arithmetic(Kernels& kernels);
void add_conditions(Kernels& kernels);
void add_times(Kernels& kernels);

// For the patterns that have a part that varies. Empty for others.
[[nodiscard]] Kernel cast_kernel(std::string_view pattern);
[[nodiscard]] Kernel connective_kernel(std::string_view pattern);

[[nodiscard]] ColumnPtr cast(ColumnPtr column, Type to);

// Declines a time beyond about 73,000 years. So no sum of two overflows, and infinity stays out.
[[nodiscard]] inline int64_t ordinary(int64_t micros) {
  constexpr int64_t kFarthest = int64_t{1} << 61U;
  if (micros > kFarthest || micros < -kFarthest) decline();
  return micros;
}

}  // namespace tarn::direct
