// The bounds of a direct run. tests/test_direct_forms.py has its answers.
#include <gtest/gtest.h>

#include "direct/select.h"

namespace tarn::direct {
namespace {

constexpr size_t kRows = 50'000;

// SELECT DISTINCT with so many long constants.
std::optional<Answer> run_constants(int count, Poll poll) {
  ir::Select select{.from = {std::make_shared<ir::Source>(1, ir::Table{})},
                    .is_grouped = true,
                    .group_keys = count};
  for (int i = 0; i < count; ++i)
    select.add_output(ir::literal({Kind::Text}, std::string(200, 'x')));
  std::vector<Part> parts;
  parts.emplace_back(Rows(kRows, nullptr));
  return run(select, nullptr, std::move(parts), poll);
}

TEST(Direct, DeclinesOnceItsKeysTakeTooMuchMemory) {
  const std::optional<Answer> few = run_constants(2, [] {});
  ASSERT_TRUE(few);
  EXPECT_EQ(few->rows, 1);
  static int steps = 0;
  EXPECT_FALSE(run_constants(200, [] { ++steps; }));
  EXPECT_LT(steps, 10);
}

TEST(Direct, CanBeStopped) {
  EXPECT_THROW(std::ignore = run_constants(1, [] { throw std::range_error("stop"); }),
               std::range_error);
}

}  // namespace
}  // namespace tarn::direct
