// Runs engine work on a thread of its own, so that the backend stays free to take interrupts.
//
// The work must never call PostgreSQL.
#pragma once

#include <atomic>
#include <exception>
#include <functional>
#include <memory>
#include <stop_token>
#include <thread>

#include "engine/database.h"

namespace tarn::engine {

// Sleeps until `descriptor` is readable, or throws to stop waiting.
using Sleep = void (*)(int descriptor);

// Sleeps until some driver of this process calls announce_progress() or finishes.
void await_progress(Sleep sleep);
void announce_progress();

class Driver {
 public:
  using Work = std::function<void(Connection&, const std::stop_token&)>;

  Driver(std::shared_ptr<Database> database, Work work);
  ~Driver();  // interrupts the work and waits for it
  Driver(const Driver&) = delete;
  Driver& operator=(const Driver&) = delete;

  [[nodiscard]] bool is_finished() const { return finished_; }

  // Waits for the end of the work, and throws what it threw.
  void finish(Sleep sleep) const;

 private:
  std::shared_ptr<Database> database_;
  Connection connection_;
  std::exception_ptr failure_;
  std::atomic<bool> finished_ = false;
  std::jthread thread_;
};

}  // namespace tarn::engine
