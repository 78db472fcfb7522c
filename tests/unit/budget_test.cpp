#include "engine/budget.h"

#include <gtest/gtest.h>

#include <future>

#include "engine/sizer.h"

namespace tarn::engine {
namespace {

constexpr int64_t kMegabyte = 1 << 20;
constexpr Share kCeiling{8, 2048 * kMegabyte};
constexpr Share kTotal{16, 8192 * kMegabyte};

TEST(Budget, ALoneEngineGetsTheLesserOfCeilingAndTotal) {
  EXPECT_EQ(fair_share(kCeiling, kTotal, {}), kCeiling);
  EXPECT_EQ(fair_share(kCeiling, {2, 64 * kMegabyte}, {}), (Share{2, 64 * kMegabyte}));
}

TEST(Budget, ACrowdGetsEvenPartsDownToAQuarter) {
  EXPECT_EQ(fair_share(kCeiling, kTotal, {.running = 3}), (Share{4, 2048 * kMegabyte}));
  EXPECT_EQ(fair_share(kCeiling, kTotal, {.running = 4}), (Share{3, 1024 * kMegabyte}));
  EXPECT_EQ(fair_share(kCeiling, kTotal, {.running = 9, .waiting = 90}),
            (Share{1, 512 * kMegabyte}));
}

TEST(Budget, WhatIdleEnginesHoldIsNotFree) {
  const Demand others{.paused = 2, .busy_bytes = 4096 * kMegabyte, .idle_bytes = 4000 * kMegabyte};
  const Share share = fair_share(kCeiling, kTotal, others);
  EXPECT_EQ(share, (Share{4, 512 * kMegabyte}));
  EXPECT_FALSE(is_free(share, kTotal, others));
  EXPECT_EQ(idle_allowance(kTotal, others), 96 * kMegabyte);
  EXPECT_EQ(idle_allowance(kTotal, {.idle_bytes = 5000 * kMegabyte}), kLeastPoolBytes);
}

TEST(Budget, MemoryIsLeftForThoseWhoAreExpected) {
  EXPECT_EQ(fair_share(kCeiling, kTotal, {.expected = 7}), (Share{8, 1024 * kMegabyte}));
}

TEST(Budget, IdleEnginesAreAskedForMemoryOnlyIfThatHelps) {
  const auto is_asked = [](int64_t idle_megabytes) {
    return is_held_back_by_idle(
        kCeiling, kTotal,
        {.running = 4, .busy_bytes = 4096 * kMegabyte, .idle_bytes = idle_megabytes * kMegabyte});
  };
  EXPECT_FALSE(is_asked(3072)) << "an even part is free, though it is less than the ceiling";
  EXPECT_TRUE(is_asked(3073));
}

TEST(Sizer, ChangesAnOpenInstanceAndEmptiesItsPoolForOthers) {
  const auto database = std::make_shared<Database>(
      Limits{.memory_bytes = 256 * kMegabyte, .threads = 2}, testing::TempDir() + "tarn-sizer");
  const auto ask = [&](const std::string& sql) {
    int64_t answer = -1;
    Connection(*database).run(sql, [&](const Chunk& row) { answer = row[0].at<int64_t>(0); });
    return answer;
  };
  const auto held = [&] {
    return ask("SELECT sum(memory_usage_bytes)::BIGINT FROM duckdb_memory()");
  };
  std::promise<void> taken;
  Sizer sizer(database, {[] { return true; }, [&] { taken.set_value(); }});
  ask("CREATE TABLE t AS FROM range(5000000)");

  sizer.resize({3, 128 * kMegabyte});
  EXPECT_EQ(ask("SELECT current_setting('threads')::BIGINT"), 3);
  EXPECT_GT(held(), 32 * kMegabyte);
  sizer.trim(24 * kMegabyte);
  EXPECT_LE(held(), 25 * kMegabyte);
  EXPECT_GT(held(), 16 * kMegabyte);

  sizer.begin_rest();
  taken.get_future().wait();
  EXPECT_LE(held(), kLeastPoolBytes + kMegabyte);
  EXPECT_EQ(ask("SELECT (current_setting('memory_limit') = '128.0 MiB')::BIGINT"), 1);
  EXPECT_EQ(ask("SELECT count(DISTINCT range % 7) FROM t"), 7);
}

}  // namespace
}  // namespace tarn::engine
