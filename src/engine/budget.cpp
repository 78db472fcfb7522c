#include "engine/budget.h"

#include <algorithm>

namespace tarn::engine {
namespace {

constexpr int64_t kLeastWorkingBytes = int64_t{256} << 20U;
constexpr int64_t kBytesPerThread = int64_t{128} << 20U;

int64_t free_bytes(Share total, const Demand& others) {
  return total.memory_bytes - others.busy_bytes - others.idle_bytes;
}

}  // namespace

Share full_share(Share ceiling, Share total) {
  return {std::min(ceiling.threads, total.threads),
          std::min(ceiling.memory_bytes, total.memory_bytes)};
}

Share fair_share(Share ceiling, Share total, const Demand& others) {
  const Share full = full_share(ceiling, total);
  const int competitors = others.running + others.waiting + 1;
  Share share{std::clamp(total.threads / competitors, 1, full.threads), full.memory_bytes};

  // By halves, since each change of an engine's limit empties its allocator's caches.
  const int parts = std::max(competitors + others.paused, others.expected + 1);
  const int64_t room = std::min(total.memory_bytes / parts, free_bytes(total, others));
  const int64_t least = std::max(full.memory_bytes / 4, kLeastWorkingBytes);
  while (share.memory_bytes > std::max(room, least)) {
    share.memory_bytes = std::max(share.memory_bytes / 2, least);
  }
  if (share.memory_bytes < full.memory_bytes) {
    share.threads = std::min<int64_t>(share.threads, share.memory_bytes / kBytesPerThread);
  }
  return share;
}

bool is_free(Share share, Share total, const Demand& others) {
  return share.memory_bytes <= free_bytes(total, others);
}

bool is_held_back_by_idle(Share ceiling, Share total, const Demand& others) {
  Demand working = others;
  working.idle_bytes = 0;
  return !is_free(fair_share(ceiling, total, working), total, others);
}

int64_t idle_allowance(Share total, const Demand& others) {
  return std::max((total.memory_bytes / 2) - others.idle_bytes, kLeastPoolBytes);
}

}  // namespace tarn::engine
