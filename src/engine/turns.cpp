#include "engine/turns.h"

#include <linux/futex.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

namespace tarn::engine {
namespace {

using namespace std::chrono_literals;
using std::chrono::microseconds;
using std::chrono::steady_clock;

constexpr microseconds kWorkWithoutTurn = 5ms;
constexpr microseconds kLongestTurn = 400ms;
constexpr microseconds kTimeToWake = 20ms;
// Both are times the work done so far. A wait also grows with the statements for each core.
constexpr int kTurnFactor = 7;
constexpr int kWaitFactor = 4;

static_assert(std::atomic<Seat::Time>::is_always_lock_free, "or processes could not share one");

// Unlike std::atomic's own wait, a futex works between processes and has a time-out.
void wake(Seat& seat) {
  ++seat.calls;
  syscall(SYS_futex, &seat.calls, FUTEX_WAKE, INT32_MAX);
}

// Not at all if the seat has had more than so many calls.
void sleep_until_called(Seat& seat, uint32_t calls, Seat::Time latest) {
  const std::chrono::nanoseconds left = latest - steady_clock::now();
  if (left <= 0s) return;
  const timespec timeout{left / 1s, (left % 1s).count()};
  syscall(SYS_futex, &seat.calls, FUTEX_WAIT, calls, &timeout);
}

struct Crowd {
  int running = 0;
  int waiting = 0;
  Seat::Time first_turn_ends = Seat::Time::max();
  Seat* next = nullptr;  // whose wait ends first
  Seat::Time next_wait_ends = Seat::Time::max();
};

Crowd crowd_at(const Rota& rota, Seat::Time now) {
  Crowd crowd;
  for (Seat& seat : rota.seats) {
    if (const Seat::Time turn_ends = seat.turn_ends; turn_ends > now) {
      ++crowd.running;
      crowd.first_turn_ends = std::min(crowd.first_turn_ends, turn_ends);
    }
    const Seat::Time wait_ends = seat.wait_ends;
    if (wait_ends <= now) continue;
    ++crowd.waiting;
    if (wait_ends < crowd.next_wait_ends) {
      crowd.next = &seat;
      crowd.next_wait_ends = wait_ends;
    }
  }
  return crowd;
}

// Returns when the next core falls free, even if its statement is stuck and tells nobody.
Seat::Time hand_out_free_cores(const Rota& rota) {
  for (;;) {
    const Seat::Time now = steady_clock::now();
    Crowd crowd = crowd_at(rota, now);
    if (crowd.running >= rota.cores || crowd.next == nullptr) return crowd.first_turn_ends;
    if (!crowd.next->wait_ends.compare_exchange_strong(crowd.next_wait_ends, {})) continue;
    crowd.next->turn_ends = now + kTimeToWake;
    wake(*crowd.next);
  }
}

void await_turn(const Rota& rota, microseconds work_done, const std::stop_token& stop) {
  Seat& own = *rota.own;
  own.turn_ends = Seat::Time{};
  const Seat::Time now = steady_clock::now();
  const Crowd others = crowd_at(rota, now);
  own.wait_ends = now + (kWaitFactor * std::min(work_done, kLongestTurn) *
                         (others.running + others.waiting + 1) / rota.cores);
  const std::stop_callback on_stop(stop, [&] { wake(own); });
  for (;;) {
    const uint32_t calls = own.calls;
    const Seat::Time core_falls_free = hand_out_free_cores(rota);
    const Seat::Time wait_ends = own.wait_ends;
    if (wait_ends <= steady_clock::now() || stop.stop_requested()) break;
    sleep_until_called(own, calls, std::min(wait_ends, core_falls_free));
  }
  own.wait_ends = Seat::Time{};
}

}  // namespace

Turns::Usage Turns::Usage::now() {
  rusage usage{};
  getrusage(RUSAGE_THREAD, &usage);
  const auto length = [](timeval time) { return (time.tv_sec * 1s) + (time.tv_usec * 1us); };
  return {length(usage.ru_utime) + length(usage.ru_stime), usage.ru_nvcsw};
}

Turns::Turns(Rota rota, std::stop_token stop)
    : rota_(rota), stop_(std::move(stop)), allowed_work_(kWorkWithoutTurn) {}

void Turns::wait_if_over() {
  const Usage usage = Usage::now();
  const microseconds work_done = usage.work - start_.work;
  if (std::exchange(sleeps_, usage.sleeps) != usage.sleeps) {
    // It waits for a disk, the network or another thread, and would leave its core idle.
    give_up();
    allowed_work_ = work_done + kLongestTurn;
  }
  if (work_done < allowed_work_) return;

  await_turn(rota_, work_done, stop_);
  const microseconds length = std::min(kTurnFactor * work_done, kLongestTurn);
  has_turn_ = true;
  rota_.own->turn_ends = steady_clock::now() + (2 * length);  // others use the core too
  allowed_work_ = work_done + length;
  sleeps_ = Usage::now().sleeps;
}

void Turns::give_up() {
  if (!std::exchange(has_turn_, false)) return;
  rota_.own->turn_ends = Seat::Time{};
  hand_out_free_cores(rota_);
}

}  // namespace tarn::engine
