// How one budget of threads and memory is divided among the engines of many processes.
//
// A statement starts without waiting for threads, or a short one would stand behind a long one; see
// turns.h for what follows. It does wait for memory, since too little fails a query.
#pragma once

#include <cstdint>

namespace tarn::engine {

struct Share {
  int threads = 0;
  int64_t memory_bytes = 0;

  bool operator==(const Share&) const = default;
};

// What the other engines have.
struct Demand {
  int running = 0;
  int paused = 0;  // they have a statement open, but nobody is reading it
  int waiting = 0;
  int64_t busy_bytes = 0;  // granted to the running and the paused
  int64_t idle_bytes = 0;  // kept between statements
  int expected = 0;        // as many competed a moment ago, and are likely to be back
};

// So little that it is not worth taking from an idle engine.
inline constexpr int64_t kLeastPoolBytes = int64_t{8} << 20U;

// What an engine gets when it is alone.
[[nodiscard]] Share full_share(Share ceiling, Share total);

// An even part. Its memory is never below what ordinary statements need, even if that is not free.
[[nodiscard]] Share fair_share(Share ceiling, Share total, const Demand& others);

[[nodiscard]] bool is_free(Share share, Share total, const Demand& others);

// Whether an engine would get more, or get it sooner, if the idle ones gave up what they hold.
[[nodiscard]] bool is_held_back_by_idle(Share ceiling, Share total, const Demand& others);

// What an engine may keep between statements. Half of the budget stays for those that work.
[[nodiscard]] int64_t idle_allowance(Share total, const Demand& others);

}  // namespace tarn::engine
