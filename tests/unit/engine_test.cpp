#include <gtest/gtest.h>
#include <poll.h>

#include <cmath>

#include "engine/stream.h"
#include "sqlgen/literal.h"

namespace tarn::engine {
namespace {

void sleep_until_readable(int descriptor) {
  pollfd watched{.fd = descriptor, .events = POLLIN};
  poll(&watched, 1, -1);
}

class EngineTest : public testing::Test {
 protected:
  [[nodiscard]] Stream run(const std::string& sql, Sleep sleep = sleep_until_readable) const {
    return {database_, sql, sleep};
  }

  [[nodiscard]] Chunk select(const std::string& list) const {
    return run("SELECT " + list).next().value();
  }

  // The value that the engine reads from a literal, whose type must be the one asked for.
  [[nodiscard]] Scalar read_back(Type type, const Scalar& value) const {
    const std::string sql = sqlgen::literal(type, value);
    const Chunk row =
        select(sql + ", typeof(" + sql + ") = typeof(" + sqlgen::literal(type, std::nullopt) + ")");
    EXPECT_TRUE(row[1].at<bool>(0)) << sql;
    if (type.is_string()) return std::string(row[0].string(0));
    if (type.is(Kind::Float32)) return double{row[0].at<float>(0)};
    if (type.is(Kind::Float64)) return row[0].at<double>(0);
    return load_integer(row[0].data(), 0, type.width());
  }

  std::shared_ptr<Database> database_ = std::make_shared<Database>(
      Limits{.memory_bytes = 256 << 20, .threads = 2}, testing::TempDir() + "tarn-spill");
};

TEST_F(EngineTest, LiteralsKeepTheirValueAndType) {
  const std::vector<std::pair<Type, std::vector<Scalar>>> cases{
      {{Kind::Boolean}, {Int128{0}, Int128{1}}},
      {{Kind::Int16}, {Int128{INT16_MIN}}},
      {{Kind::Int64}, {Int128{INT64_MIN}, Int128{INT64_MAX}}},
      {{Kind::Float32}, {double{0.1F}, double{1e-45F}}},
      {{Kind::Float64}, {0.1, 5e-324, -HUGE_VAL}},
      {{Kind::Decimal, 4, 4}, {Int128{-1}}},
      {{Kind::Decimal, 38, 10}, {1 - kPowersOfTen[38]}},
      {{Kind::Date}, {Int128{-2'000'000}, Int128{2'000'000'000}, Int128{-kInfiniteDate}}},
      {{Kind::Time}, {Int128{0}, Int128{kMicrosPerDay - 1}}},
      {{Kind::Timestamp}, {Int128{-1}, Int128{kInfiniteTimestamp - 1}, Int128{kInfiniteTimestamp}}},
      {{Kind::TimestampTz}, {Int128{-800'000 * kMicrosPerDay}, Int128{-kInfiniteTimestamp}}},
      {{Kind::Uuid}, {Int128{-1}, Int128{0}}},
      {{Kind::Text}, {"", "it's", "'; --", "\\'", "$1 ? $$", "a\nb", "'\u00a0\u2003é"}},
      {{Kind::Blob}, {"", std::string("\0'\xff", 3)}},
  };
  for (const auto& [type, values] : cases) {
    for (const Scalar& value : values) {
      EXPECT_EQ(read_back(type, value), value) << sqlgen::literal(type, value);
    }
  }
}

TEST_F(EngineTest, FloatLiteralsKeepWhatEqualityCannotTell) {
  EXPECT_TRUE(std::signbit(std::get<double>(read_back({Kind::Float64}, -0.0))));
  EXPECT_TRUE(std::isnan(std::get<double>(read_back({Kind::Float64}, std::nan("")))));
}

TEST_F(EngineTest, DividesAsPostgresDoes) {
  const Chunk row = select(
      "tarn_quotient(-2.00, 0, 3.0, 0, 20), tarn_quotient_scale(10.0, 0, 4.0, 0),"
      "tarn_quotient(NULL::DECIMAL(4,1), 1, 0.0, 1, 20)");
  EXPECT_EQ(format_decimal({row[0].at<Int128>(0), 20}), "-0.66666666666666666667");
  EXPECT_EQ(row[1].at<int32_t>(0), 16);
  EXPECT_TRUE(row[2].is_null(0));
  EXPECT_THROW(static_cast<void>(select("tarn_quotient(1.0, 1, 0.0, 1, 20)")), EngineError);
  EXPECT_THROW(static_cast<void>(select("tarn_quotient(1.0, 1, 3.0, 1, 10)")), EngineError);
}

TEST_F(EngineTest, StreamGivesEveryRowInOrder) {
  Stream stream = run("FROM range(100000)");
  int64_t next = 0;
  while (const auto chunk = stream.next()) {
    for (size_t row = 0; row < chunk->rows(); ++row)
      ASSERT_EQ((*chunk)[0].at<int64_t>(row), next++);
  }
  EXPECT_EQ(next, 100'000);
}

TEST_F(EngineTest, StreamThatFailsMidwayThrowsInsteadOfEnding) {
  Stream stream = run("SELECT if(i < 3000000, i, error('late')) FROM range(4000000) t(i)");
  size_t rows = 0;
  try {
    while (const auto chunk = stream.next()) rows += chunk->rows();
    ADD_FAILURE() << "the stream ended after " << rows << " rows";
  } catch (const EngineError&) {
    EXPECT_GT(rows, 0U);
  }
}

TEST_F(EngineTest, CancelledWaitStopsAnEndlessStatement) {
  struct Cancelled {};
  const Sleep cancel = [](int) { throw Cancelled{}; };
  EXPECT_THROW(
      static_cast<void>(run("SELECT sum(i) FROM range(1000000000000000) t(i)", cancel).next()),
      Cancelled);
  EXPECT_EQ(select("42")[0].at<int32_t>(0), 42);
}

}  // namespace
}  // namespace tarn::engine
