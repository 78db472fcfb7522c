#include "serve/login_throttle.h"

#include <algorithm>
#include <array>

namespace tarn::cli::serve {
namespace {

constexpr std::chrono::milliseconds kRefillTime = std::chrono::minutes(1);
constexpr size_t kLongestRoleName = 63;  // PostgreSQL ignores the rest
constexpr size_t kMostAllowances = 100'000;

struct Allowance {
  std::string key;
  std::chrono::milliseconds cost;  // of a failure
};

// Ten failures a minute for one role, and a hundred for all.
std::array<Allowance, 2> allowances_of(const std::string& address, const std::string& role) {
  return {{{address + " " + role.substr(0, kLongestRoleName), kRefillTime / 10},
           {address, kRefillTime / 100}}};
}

}  // namespace

std::chrono::seconds LoginThrottle::wait(const std::string& address, const std::string& role) {
  const std::scoped_lock lock(mutex_);
  const auto now = std::chrono::steady_clock::now();
  std::chrono::seconds longest{0};
  for (const auto& [key, cost] : allowances_of(address, role)) {
    const auto found = whole_at_.find(key);
    if (found == whole_at_.end()) continue;
    const auto left = found->second + cost - kRefillTime - now;
    longest = std::max(longest, std::chrono::ceil<std::chrono::seconds>(left));
  }
  return longest;
}

void LoginThrottle::note_failure(const std::string& address, const std::string& role) {
  const std::scoped_lock lock(mutex_);
  const auto now = std::chrono::steady_clock::now();
  if (whole_at_.size() >= kMostAllowances) {
    std::erase_if(whole_at_, [&](const auto& each) { return each.second <= now; });
    if (whole_at_.size() >= kMostAllowances / 2) whole_at_.clear();
  }
  for (const auto& [key, cost] : allowances_of(address, role)) {
    auto& whole_at = whole_at_[key];
    whole_at = std::max(whole_at, now) + cost;
  }
}

}  // namespace tarn::cli::serve
