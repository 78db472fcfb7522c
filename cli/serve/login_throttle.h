// Slows the guessing of passwords. PostgreSQL cannot: it sees every caller come from this process.
//
// Failures count by address, so that nobody can lock a role out from elsewhere. Each allowance is
// kept as the time at which it will be whole again.
#pragma once

#include <chrono>
#include <map>
#include <mutex>
#include <string>

namespace tarn::cli::serve {

// Several threads may use it at once.
class LoginThrottle {
 public:
  // Zero if the caller may try now.
  [[nodiscard]] std::chrono::seconds wait(const std::string& address, const std::string& role);
  void note_failure(const std::string& address, const std::string& role);

 private:
  std::mutex mutex_;
  std::map<std::string, std::chrono::steady_clock::time_point> whole_at_;
};

}  // namespace tarn::cli::serve
