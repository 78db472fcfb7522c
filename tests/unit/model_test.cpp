#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <compare>
#include <random>

#include "base/error.h"
#include "model/condition.h"
#include "model/row_ids.h"

namespace tarn {
namespace {

using Cell = std::optional<Scalar>;
using Cells = std::vector<Cell>;

void append(Batch& batch, const Cell& cell) {
  batch.append_row([&](Block& block) {
    Column& column = block.values[0];
    if (!cell) {
      column.append_null();
    } else if (column.type().is_string()) {
      column.append_string(std::get<std::string>(*cell));
    } else if (column.type().is_float()) {
      column.append(std::get<double>(*cell));
    } else {
      column.append_integer(std::get<Int128>(*cell));
    }
    return size_t{1};
  });
}

Batch batch_of(Type type, const Cells& cells = {}) {
  Batch batch({{1, "c", type}});
  for (const Cell& cell : cells) append(batch, cell);
  return batch;
}

Cells cells_of(const Batch& batch) {
  Cells cells;
  for (const Block& block : batch.blocks()) {
    const Column& column = block.values[0];
    for (size_t row = 0; row < block.rows; ++row) {
      cells.push_back(column.is_null(row) ? Cell{} : column.scalar(row));
    }
  }
  return cells;
}

ColumnStats stats_of(Kind kind, const Cells& cells) { return measure(batch_of({kind}, cells), 0); }

TEST(Scalar, HasTheCatalogsTextForm) {
  const std::vector<std::tuple<Type, Scalar, std::string>> cases{
      {{Kind::Int64}, Int128{INT64_MIN}, "-9223372036854775808"},
      {{Kind::Decimal, 5, 2}, Int128{-5}, "-0.05"},
      {{Kind::Float32}, double{0.1F}, "0.1"},
      {{Kind::Float64}, -HUGE_VAL, "-inf"},
      {{Kind::Date}, Int128{-719'162}, "0001-01-01"},
      {{Kind::Date}, Int128{-kInfiniteDate}, "-infinity"},
      {{Kind::Time}, Int128{10 * kMicrosPerSecond}, "00:00:10"},
      {{Kind::Timestamp}, Int128{-1}, "1969-12-31 23:59:59.999999"},
      {{Kind::TimestampTz}, Int128{500'000}, "1970-01-01 00:00:00.5+00"},
      {{Kind::Uuid}, Int128{1}, "80000000-0000-0000-0000-000000000001"},
      {{Kind::Blob}, std::string("\0\xff", 2), "00FF"},
  };
  for (const auto& [type, value, text] : cases) {
    EXPECT_EQ(format_scalar(value, type), text);
    EXPECT_EQ(parse_scalar(text, type), value) << text;
    EXPECT_EQ(Type::from_catalog_name(type.catalog_name()), type);
  }
}

TEST(Scalar, RandomValuesSurviveTheirText) {
  std::mt19937_64 random(2);
  const auto within = [&](int64_t low, int64_t high) {
    return Int128{std::uniform_int_distribution(low, high)(random)};
  };
  for (int trial = 0; trial < 5000; ++trial) {
    const std::vector<std::pair<Kind, Scalar>> cases{
        {Kind::Date, within(-719'162, 2'932'896)},
        {Kind::Time, within(0, kMicrosPerDay - 1)},
        {Kind::TimestampTz, within(-719'162 * kMicrosPerDay, 2'932'896 * kMicrosPerDay)},
        {Kind::Uuid, within(INT64_MIN, INT64_MAX) * random()},
        {Kind::Float64, std::ldexp(random(), static_cast<int>(within(-1100, 900)))},
    };
    for (const auto& [kind, value] : cases) {
      const std::string text = format_scalar(value, {kind}).value();
      ASSERT_EQ(parse_scalar(text, {kind}), value) << text;
    }
  }
}

TEST(Scalar, GivesNothingRatherThanAWrongValue) {
  EXPECT_FALSE(format_scalar(Int128{-719'163}, {Kind::Date}));
  EXPECT_FALSE(format_scalar(Int128{2'932'897} * kMicrosPerDay, {Kind::Timestamp}));
  EXPECT_FALSE(parse_scalar("2023-02-29", {Kind::Date}));
  EXPECT_FALSE(parse_scalar("2024-02-29", {Kind::Timestamp}));
  EXPECT_FALSE(parse_scalar("1.5", {Kind::Int32}));
  EXPECT_FALSE(parse_scalar("ABC", {Kind::Blob}));
}

TEST(Batch, KeepsAPrefixWhenTruncatedAtOrNearABlocksEnd) {
  std::mt19937_64 random(3);
  Batch batch = batch_of({Kind::Text});
  Cells expected;
  for (const size_t kept : {2 * kBlockRows, kBlockRows + 1, kBlockRows - 1, size_t{0}, size_t{5}}) {
    while (expected.size() < 3 * kBlockRows) {
      expected.push_back(random() % 4 == 0 ? Cell{} : std::to_string(random()));
      append(batch, expected.back());
    }
    batch.truncate(kept);
    expected.resize(kept);
    ASSERT_EQ(batch.rows(), kept);
    ASSERT_EQ(cells_of(batch), expected);
  }
}

TEST(Batch, ForgetsARowThatFailedHalfway) {
  Batch batch = batch_of({Kind::Text}, {"first"});
  const auto fail = [](Block& block) -> size_t {
    block.values[0].append_string("lost");
    block.exact[0].resize(1);
    block.exact[0].append_string("lost");
    throw std::bad_alloc();
  };
  EXPECT_THROW(batch.append_row(fail), std::bad_alloc);
  append(batch, "second");
  EXPECT_EQ(cells_of(batch), (Cells{"first", "second"}));
  EXPECT_FALSE(measure(batch, 0).has_irregular);
}

TEST(Column, ResizeDropsTheElementsOfAnUnfinishedList) {
  Column lists({.kind = Kind::Int32, .is_list = true});
  lists.elements().append_integer(1);
  lists.append_list();
  lists.elements().append_integer(2);
  lists.resize(2);
  lists.elements().append_integer(3);
  lists.append_list();
  EXPECT_TRUE(lists.is_null(1));
  EXPECT_EQ(lists.end(2) - lists.start(2), 1U);
  EXPECT_EQ(lists.elements().scalar(lists.start(2)), Scalar{Int128{3}});
}

TEST(Column, AppendsRowsAndRangesOfAnother) {
  for (const auto& [type, a, b] : {std::tuple<Type, Scalar, Scalar>{{Kind::Text}, "one", ""},
                                   {{Kind::Int16}, Int128{-1}, Int128{2}},
                                   {{Kind::Uuid}, Int128{1} << 100U, Int128{-3}}}) {
    const Batch batch = batch_of(type, {a, std::nullopt, b, a});
    Column column(type);
    column.append_rows(batch.blocks()[0].values[0], std::array{3U, Column::kNoRow, 1U, 2U});
    column.append_range(batch.blocks()[0].values[0], 1, 3);
    Cells cells;
    for (size_t row = 0; row < column.size(); ++row)
      cells.push_back(column.is_null(row) ? Cell() : column.scalar(row));
    EXPECT_TRUE((cells == Cells{a, std::nullopt, std::nullopt, b, std::nullopt, b, a}));
  }
}

TEST(ColumnStats, NotesWhatBoundsLeaveOut) {
  EXPECT_EQ(stats_of(Kind::Float64, {2.5, std::nan(""), Cell{}, -0.0}),
            (ColumnStats{4, 1, 0.0, 2.5, true, true}));
  const ColumnStats numbers = stats_of(Kind::NumericText, {"-123.4", "0.00005", "-Infinity"});
  EXPECT_EQ(numbers.digits, (Digits{3, 1, 5}));
  EXPECT_TRUE(numbers.has_nan);
}

TEST(ColumnStats, ShortensBoundsBetweenCharacters) {
  const std::string prefix(255, 'a');
  const ColumnStats stats = stats_of(Kind::Text, {prefix + "éé", prefix + "éè"});
  EXPECT_EQ(stats.min, Scalar{prefix});
  EXPECT_EQ(stats.max, Scalar{prefix.substr(1) + 'b'});
}

TEST(ColumnStats, KeepsALoneValueWhole) {
  const std::string key(300, 'a');
  const ColumnStats stats = stats_of(Kind::Text, {key, key});
  EXPECT_EQ(stats.min, Scalar{key});
  EXPECT_EQ(stats.max, Scalar{key});
}

TEST(ColumnStats, MergeKeepsAnUnknownBoundUnknown) {
  ColumnStats stats = stats_of(Kind::Blob, {"b", std::string(300, '\xff')});
  stats.merge(stats_of(Kind::Blob, {"a"}));
  EXPECT_EQ(stats.min, Scalar{"a"});
  EXPECT_FALSE(stats.max);
}

TEST(ColumnStats, MergeEqualsMeasuringTheWhole) {
  for (const auto& [kind, cells] : std::vector<std::pair<Kind, Cells>>{
           {Kind::Int16, {Cell{}, Int128{7}, Int128{-3}, Int128{0}, Cell{}}},
           {Kind::Float64, {1.0, std::nan(""), -0.0, Cell{}}},
           {Kind::NumericText, {"NaN", "10", "0.125", Cell{}}}}) {
    for (auto cut = cells.begin(); cut != cells.end(); ++cut) {
      ColumnStats merged = stats_of(kind, {cells.begin(), cut});
      merged.merge(stats_of(kind, {cut, cells.end()}));
      EXPECT_EQ(merged, stats_of(kind, cells));
    }
  }
}

// As PostgreSQL evaluates it: NaN is above every number.
bool holds(const Condition& condition, const Cell& cell) {
  using enum Condition::Test;
  const auto part_holds = [&](const Condition& part) { return holds(part, cell); };
  if (condition.test == All) return std::ranges::all_of(condition.parts, part_holds);
  if (condition.test == Any) return std::ranges::any_of(condition.parts, part_holds);
  if (!cell || condition.test != Compare) return condition.test == (cell ? IsNotNull : IsNull);
  const bool is_below = *cell < condition.value;
  const bool is_equal = *cell == condition.value;
  const std::array by_comparison{is_below,  is_below || is_equal,   is_equal,
                                 !is_below, !is_below && !is_equal, !is_equal};
  return by_comparison.at(static_cast<size_t>(condition.comparison));
}

Condition random_condition(std::mt19937_64& random, const std::vector<Scalar>& values, int depth) {
  constexpr int kMostlyComparisons = 8;
  const uint64_t test = random() % kMostlyComparisons;
  Condition condition{.test = static_cast<Condition::Test>(test < (depth > 0 ? 5 : 3) ? test : 0),
                      .comparison = static_cast<Comparison>(random() % 6),
                      .value = values[random() % values.size()]};
  while (condition.test >= Condition::Test::All && random() % 3 != 0) {
    condition.parts.push_back(random_condition(random, values, depth - 1));
  }
  return condition;
}

TEST(MayMatch, NeverPrunesAFileThatHoldsAMatchingRow) {
  const std::string long_text(256, 'm');
  std::mt19937_64 random(4);
  for (const auto& [kind, values] : std::vector<std::pair<Kind, std::vector<Scalar>>>{
           {Kind::Int64, {Int128{INT64_MIN}, Int128{-1}, Int128{0}, Int128{1}, Int128{INT64_MAX}}},
           {Kind::Float64, {-HUGE_VAL, -0.0, 0.0, 1.5, HUGE_VAL}},
           {Kind::Blob, {"", "é", long_text, long_text + "z", std::string(300, '\xff')}}}) {
    Cells pool(values.begin(), values.end());
    pool.emplace_back();
    if (kind == Kind::Float64) pool.emplace_back(std::nan(""));
    int pruned = 0;
    for (int trial = 0; trial < 5000; ++trial) {
      Cells file(1 + (random() % 3));
      for (Cell& cell : file) cell = pool[random() % pool.size()];
      const Condition condition = random_condition(random, values, 2);
      if (may_match(condition, [&](int) { return stats_of(kind, file); })) continue;
      ++pruned;
      for (const Cell& cell : file) ASSERT_FALSE(holds(condition, cell)) << "trial " << trial;
    }
    EXPECT_GT(pruned, 1000) << "keeping every file would pass";
  }
}

TEST(MayMatch, KeepsAFileWithIrregularValues) {
  const Condition above{Condition::Test::Compare, 1, Comparison::Greater, Int128{9}};
  ColumnStats stats = stats_of(Kind::Int32, {Int128{1}});
  EXPECT_FALSE(may_match(above, [&](int) { return stats; }));
  stats.has_irregular = true;
  EXPECT_TRUE(may_match(above, [&](int) { return stats; }));
}

TEST(RowIds, JoinsAdjacentRunsAndHasNoPositionForAGap) {
  RowIds ids;
  for (const tarn::Run run : {tarn::Run{0, 2}, {2, 1}, {10, 2}}) ids.append(run);
  EXPECT_EQ(ids.runs(), (std::vector<tarn::Run>{{0, 3}, {10, 2}}));
  EXPECT_FALSE(ids.position_of(3));
  EXPECT_FALSE(ids.position_of(12));
  EXPECT_THROW(static_cast<void>(ids.at(5)), Error);
}

TEST(RowIds, AgreesWithAPlainList) {
  std::mt19937 random(5);
  RowIds ids;
  std::vector<RowId> expected;
  RowId next = 0;
  for (int step = 0; step < 300; ++step) {
    const tarn::Run run{next + static_cast<int>(random() % 3), 1 + static_cast<int>(random() % 5)};
    ids.append(run);
    for (next = run.first; next < run.end(); ++next) expected.push_back(next);
    if (random() % 8 == 0) expected.resize(random() % expected.size());
    ids.truncate(std::ssize(expected));
    ASSERT_EQ(ids.size(), std::ssize(expected));
    for (int64_t position = 0; position < ids.size(); ++position) {
      ASSERT_EQ(ids.at(position), expected[position]);
      ASSERT_EQ(ids.position_of(expected[position]), position);
    }
  }
}

}  // namespace
}  // namespace tarn
