// Lets the long statements of all processes take turns on the cores.
//
// The kernel would switch between them every few milliseconds, and each would find its hash tables
// gone from the processor's cache. A turn is long enough to make up for that, and grows with the
// work done. So does the wait for it, which lets short statements go first.
//
// Every turn and every wait ends by itself at a set time. So there is no lock, and nothing to clean
// up after a process. A race lets one too many run, and a stuck statement one too few, for a turn.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <span>
#include <stop_token>

namespace tarn::engine {

// One process's, in memory that all of them share.
struct Seat {
  using Time = std::chrono::steady_clock::time_point;

  std::atomic<Time> turn_ends;
  std::atomic<Time> wait_ends;
  std::atomic<uint32_t> calls;  // what a waiting thread sleeps on
};

struct Rota {
  std::span<Seat> seats;
  Seat* own = nullptr;
  int cores = 0;
};

// Those of the statement that runs on the constructing thread.
class Turns {
 public:
  Turns(Rota rota, std::stop_token stop);
  ~Turns() { give_up(); }
  Turns(const Turns&) = delete;
  Turns& operator=(const Turns&) = delete;

  // To be called between pieces of work.
  void wait_if_over();

 private:
  // Of the thread.
  struct Usage {
    std::chrono::microseconds work;
    int64_t sleeps;

    [[nodiscard]] static Usage now();
  };

  void give_up();

  Rota rota_;
  std::stop_token stop_;
  Usage start_ = Usage::now();
  int64_t sleeps_ = start_.sleeps;
  std::chrono::microseconds allowed_work_;
  bool has_turn_ = false;
};

}  // namespace tarn::engine
