#include "engine/turns.h"

#include <gtest/gtest.h>

#include <ctime>
#include <future>
#include <thread>
#include <vector>

namespace tarn::engine {
namespace {

using namespace std::chrono_literals;

constexpr auto kPatience = 30s;

bool is_ahead(const std::atomic<Seat::Time>& time) {
  return time.load() > std::chrono::steady_clock::now();
}

template <typename Condition>
bool comes_true(Condition condition) {
  const auto deadline = std::chrono::steady_clock::now() + kPatience;
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(100us);
  }
  return true;
}

void compute_for(std::chrono::nanoseconds length) {
  const auto work = [] {
    timespec time{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (time.tv_sec * 1s) + (time.tv_nsec * 1ns);
  };
  for (const auto end = work() + length; work() < end;) {
  }
}

// One core, which is taken, and so many in line that no wait runs out within a test.
class OneCore : public testing::Test {
 protected:
  OneCore() {
    seats_.back().turn_ends = Seat::Time::max();
    for (Seat& seat : std::span(seats_).subspan(2)) seat.wait_ends = Seat::Time::max() - 1s;
  }

  Rota rota(size_t seat) { return {seats_, &seats_.at(seat), 1}; }

  std::jthread start_endless(size_t seat) {
    return std::jthread([this, seat](const std::stop_token& stop) {
      for (Turns turns(rota(seat), stop); !stop.stop_requested(); turns.wait_if_over())
        compute_for(1ms);
    });
  }

  void send_the_others_away() {
    for (Seat& seat : std::span(seats_).subspan(2)) seat.wait_ends = seat.turn_ends = Seat::Time{};
  }

  std::vector<Seat> seats_{10'000};
};

TEST_F(OneCore, AShortStatementNeedsNoTurn) {
  std::stop_source stop;
  stop.request_stop();  // so that a wait shows as a call, and does not hang the test
  Turns(rota(0), stop.get_token()).wait_if_over();
  EXPECT_EQ(seats_[0].calls, 0U);
}

TEST_F(OneCore, ALongOneWaitsUntilItIsStopped) {
  std::jthread statement = start_endless(0);
  ASSERT_TRUE(comes_true([&] { return is_ahead(seats_[0].wait_ends); }));
  auto ended = std::async([&] { statement = {}; });
  EXPECT_EQ(ended.wait_for(kPatience), std::future_status::ready);
  EXPECT_FALSE(is_ahead(seats_[0].wait_ends) || is_ahead(seats_[0].turn_ends));
}

TEST_F(OneCore, AStatementThatEndsCallsTheOneWhoseWaitEndsFirst) {
  const std::jthread waiting = start_endless(0);
  std::jthread ending = start_endless(1);
  ASSERT_TRUE(
      comes_true([&] { return is_ahead(seats_[0].wait_ends) && is_ahead(seats_[1].wait_ends); }));
  EXPECT_EQ(seats_[0].calls, 0U);
  seats_.back().turn_ends = Seat::Time{};
  ending = {};
  EXPECT_GT(seats_[0].calls, 0U);
}

TEST_F(OneCore, ATurnThatRunsOutUnnoticedIsHandedOn) {
  seats_.back().turn_ends = std::chrono::steady_clock::now() + 100ms;
  const std::jthread statement = start_endless(0);
  EXPECT_TRUE(comes_true([&] { return seats_[0].calls > 0; }));
}

TEST_F(OneCore, AWaitEndsEvenIfNoCoreFallsFree) {
  send_the_others_away();
  seats_.back().turn_ends = Seat::Time::max();
  const std::jthread statement = start_endless(0);
  EXPECT_TRUE(comes_true([&] { return is_ahead(seats_[0].turn_ends); }));
  EXPECT_EQ(seats_[0].calls, 0U);
}

TEST_F(OneCore, AStatementThatSleepsGivesUpItsTurnAndAsksForNoOther) {
  send_the_others_away();
  Turns turns(rota(0), {});
  while (seats_[0].calls == 0) {
    compute_for(1ms);
    turns.wait_if_over();
  }
  const uint32_t calls = seats_[0].calls;
  for (int i = 0; i < 10; ++i) {
    compute_for(5ms);
    std::this_thread::sleep_for(1ms);
    turns.wait_if_over();
    EXPECT_FALSE(is_ahead(seats_[0].turn_ends));
  }
  EXPECT_EQ(seats_[0].calls, calls);
}

}  // namespace
}  // namespace tarn::engine
