#include "engine/kept_statements.h"

#include <algorithm>

namespace tarn::engine {
namespace {

// Each holds on to the hash tables of its last run.
constexpr size_t kMostKept = 8;
constexpr size_t kMostSeen = 64;

}  // namespace

std::optional<KeptStatements::Kept> KeptStatements::take(const std::string& sql,
                                                         std::chrono::nanoseconds longest) {
  const std::scoped_lock lock(mutex_);
  const auto found = std::ranges::find(kept_, sql, &Kept::sql);
  if (found == kept_.end() || found->last_run > longest) return std::nullopt;
  std::optional<Kept> taken = std::move(*found);
  kept_.erase(found);
  return taken;
}

bool KeptStatements::has_seen(const std::string& sql) {
  const size_t hash = std::hash<std::string>()(sql);
  const std::scoped_lock lock(mutex_);
  if (std::ranges::contains(seen_, hash)) return true;
  seen_.push_back(hash);
  if (seen_.size() > kMostSeen) seen_.pop_front();
  return false;
}

void KeptStatements::keep(Kept kept) {
  const std::scoped_lock lock(mutex_);
  kept_.push_front(std::move(kept));
  if (kept_.size() > kMostKept) kept_.pop_back();
}

void KeptStatements::clear() {
  const std::scoped_lock lock(mutex_);
  kept_.clear();
}

}  // namespace tarn::engine
