// Runs engine work on a thread of its own, so that the backend stays free to take interrupts.
//
// The work must never call PostgreSQL.
#pragma once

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

// Whether a thread may still be in the engine. Then the process must not run static destructors.
[[nodiscard]] bool has_abandoned_work();

// Is asked before any work starts, and can wait or throw. What it returns must outlast the work.
using Admission = std::shared_ptr<void> (*)(const Database& database);
void set_admission(Admission admission);
[[nodiscard]] std::shared_ptr<void> ask_admission(const Database& database);

class Driver {
 public:
  using Work = std::function<void(Connection&, const std::stop_token&)>;

  // No interrupt ends the engine's wait for a silent S3 server. Work that owns all that it uses
  // `may_be_abandoned` there, and is left to time out by itself.
  Driver(std::shared_ptr<Database> database, Work work, bool may_be_abandoned = false);
  ~Driver();  // interrupts the work and waits for it
  Driver(const Driver&) = delete;
  Driver& operator=(const Driver&) = delete;

  [[nodiscard]] bool is_finished() const;

  // Waits for the end of the work, and throws what it threw.
  void finish(Sleep sleep) const;

 private:
  struct State;

  std::shared_ptr<void> permit_;  // outlasts the work
  std::shared_ptr<State> state_;
  bool may_be_abandoned_;
  std::jthread thread_;
};

}  // namespace tarn::engine
