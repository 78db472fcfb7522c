// The server-wide ledger of what each backend's engine has of tarn.total_threads and
// tarn.total_memory. A backend's entry goes when it exits.
#pragma once

#include "pg/server.h"

#include "engine/budget.h"
#include "engine/turns.h"

namespace tarn::pg::shares {

void request_ledger();

// What this backend gets when it is alone.
[[nodiscard]] engine::Share full();

// In which the statements of all backends take turns on tarn.total_threads.
[[nodiscard]] engine::Rota rota();

// Waits for memory, but only for engines that run, and for at most tarn.share_timeout.
[[nodiscard]] engine::Share take();
// Ends the share. Returns how many of the bytes that the engine holds it may keep.
[[nodiscard]] int64_t give_back(int64_t held_bytes) noexcept;

// While the backend waits for its engine. A share that has not been used lately is paused: its
// threads count as free.
class Running {
 public:
  Running() noexcept;
  ~Running();
  Running(const Running&) = delete;
  Running& operator=(const Running&) = delete;
};

// Any thread may call these two, between give_back() and take(). The first tells whether some
// backend has been short of what idle engines hold in that time.
[[nodiscard]] bool is_memory_wanted() noexcept;
void keep_at_most(int64_t bytes) noexcept;

struct Report {
  int pid;
  Oid database;
  Oid role;
  const char* state;
  engine::Share share;
};

[[nodiscard]] std::vector<Report> of_all_backends();

}  // namespace tarn::pg::shares
