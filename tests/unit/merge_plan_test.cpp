#include "model/merge_plan.h"

#include <gtest/gtest.h>

#include <ranges>

namespace tarn {
namespace {

using Files = std::vector<MergeCandidate>;
using Chosen = std::vector<size_t>;

constexpr int64_t kBuffer = 1'000'000;

TEST(MergePlan, AFullEffortTakesAllThatIsSmallOrThinned) {
  const Files files{{100, 0, kBuffer}, {100, 1, kBuffer}, {5, 0, 50}, {9, 0, 9000}};
  EXPECT_EQ(plan_merge(files, kBuffer, Effort::Full), (Chosen{1, 2, 3}));
  EXPECT_EQ(plan_merge(files, kBuffer, Effort::Routine), Chosen{});
}

TEST(MergePlan, FilesOverlapByChainsButNotInOneValue) {
  const auto file = [](int min, int max) { return KeyBounds{Int128{min}, Int128{max}}; };
  const std::vector files{file(30, 40), file(0, 10),  file(12, 20), file(5, 15),
                          file(20, 30), file(30, 30), file(35, 35)};
  EXPECT_EQ(overlapping_sets(files), (std::vector<Chosen>{{1, 3, 2}, {0, 6}}));
}

TEST(MergePlan, ALoneSmallFileIsLeft) {
  EXPECT_EQ(plan_merge(Files{{100, 0, kBuffer}, {5, 0, 50}}, kBuffer, Effort::Full), Chosen{});
}

TEST(MergePlan, RoutineTakesAFileThatLostOverAFifth) {
  const Files files{{100, 20, kBuffer}, {100, 21, kBuffer}};
  EXPECT_EQ(plan_merge(files, kBuffer, Effort::Routine), Chosen{1});
}

TEST(MergePlan, ATrickleRewritesEachRowFewTimesAndLeavesFewFiles) {
  constexpr int64_t kWrites = 10'000;
  Files files;
  int64_t rewritten = 0;
  for (int64_t write = 0; write < kWrites; ++write) {
    files.push_back({1, 0, 1});
    const Chosen chosen = plan_merge(files, kBuffer, Effort::Routine);
    int64_t rows = 0;
    for (const size_t index : std::views::reverse(chosen)) {
      rows += files[index].rows;
      files.erase(files.begin() + static_cast<ptrdiff_t>(index));
    }
    if (rows > 0) files.push_back({rows, 0, rows});
    rewritten += rows;
    ASSERT_LE(files.size(), 12);
  }
  EXPECT_LE(rewritten, 20 * kWrites);
}

}  // namespace
}  // namespace tarn
