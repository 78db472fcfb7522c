#include "model/merge_plan.h"

#include <algorithm>
#include <numeric>
#include <tuple>

#include "base/decimal.h"

namespace tarn {
namespace {

constexpr int64_t kTolerableDeletesOneIn = 5;
constexpr size_t kFewestRoutineFiles = 4;

// How many of the files, smallest first, are alike enough: none outweighs those before it twice.
size_t count_alike(std::span<const MergeCandidate> files, std::span<const size_t> by_size) {
  size_t alike = 0;
  int64_t bytes = 0;
  for (size_t i = 0; i < by_size.size(); bytes += files[by_size[i++]].live_bytes()) {
    if (files[by_size[i]].live_bytes() <= 2 * bytes) alike = i + 1;
  }
  return alike >= kFewestRoutineFiles ? alike : 0;
}

}  // namespace

int64_t MergeCandidate::live_bytes() const {
  return static_cast<int64_t>(Int128{memory_bytes} * (rows - deleted_rows) / rows);
}

std::vector<size_t> plan_merge(std::span<const MergeCandidate> files, int64_t buffer_bytes,
                               Effort effort) {
  std::vector<size_t> chosen;
  std::vector<size_t> small;
  for (size_t i = 0; i < files.size(); ++i) {
    const int64_t tolerated = effort == Effort::Full ? 0 : files[i].rows / kTolerableDeletesOneIn;
    if (files[i].deleted_rows > tolerated) {
      chosen.push_back(i);
    } else if (files[i].live_bytes() < buffer_bytes / 2) {
      small.push_back(i);
    }
  }
  std::ranges::sort(small, {}, [&](size_t i) { return files[i].live_bytes(); });
  if (effort == Effort::Routine) small.resize(count_alike(files, small));
  if (chosen.size() + small.size() > 1) chosen.append_range(small);
  std::ranges::sort(chosen);
  return chosen;
}

std::vector<std::vector<size_t>> overlapping_sets(std::span<const KeyBounds> files) {
  std::vector<size_t> order(files.size());
  std::ranges::iota(order, 0);
  std::ranges::sort(order, [&](size_t a, size_t b) {
    return std::tie(files[a].min, files[a].max) < std::tie(files[b].min, files[b].max);
  });
  std::vector<std::vector<size_t>> sets;
  const Scalar* reach = nullptr;
  for (const size_t index : order) {
    const KeyBounds& file = files[index];
    if (reach == nullptr || file.min >= *reach) sets.emplace_back();
    sets.back().push_back(index);
    if (reach == nullptr || file.max > *reach) reach = &file.max;
  }
  std::erase_if(sets, [](const std::vector<size_t>& set) { return set.size() < 2; });
  return sets;
}

}  // namespace tarn
