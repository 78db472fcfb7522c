#include "model/condition.h"

#include <algorithm>
#include <array>
#include <utility>

namespace tarn {

bool may_compare(const ColumnStats& stats, Comparison comparison, const Scalar& value) {
  if (!stats.has_values()) return false;
  if (stats.has_irregular) return true;
  // The bounds leave out NaN, which PostgreSQL sorts highest.
  const bool some_above = stats.has_nan || !stats.max || *stats.max > value;
  const bool some_below = !stats.min || *stats.min < value;
  const bool some_equal =
      (!stats.min || *stats.min <= value) && (!stats.max || *stats.max >= value);
  switch (comparison) {
    case Comparison::Less:
      return some_below;
    case Comparison::LessOrEqual:
      return some_below || some_equal;
    case Comparison::Equal:
      return some_equal;
    case Comparison::GreaterOrEqual:
      return some_above || some_equal;
    case Comparison::Greater:
      return some_above;
    case Comparison::NotEqual:
      return some_below || some_above;
  }
  std::unreachable();
}

Comparison opposite(Comparison comparison) {
  using enum Comparison;
  constexpr std::array kOpposites{GreaterOrEqual, Greater, NotEqual, Less, LessOrEqual, Equal};
  return kOpposites[std::to_underlying(comparison)];
}

Comparison mirrored(Comparison comparison) {
  switch (comparison) {
    case Comparison::Less:
      return Comparison::Greater;
    case Comparison::LessOrEqual:
      return Comparison::GreaterOrEqual;
    case Comparison::GreaterOrEqual:
      return Comparison::LessOrEqual;
    case Comparison::Greater:
      return Comparison::Less;
    default:
      return comparison;
  }
}

bool may_match(const Condition& condition, const std::function<ColumnStats(int column)>& stats_of) {
  const auto part_may_match = [&](const Condition& part) { return may_match(part, stats_of); };
  switch (condition.test) {
    case Condition::Test::Compare:
      return may_compare(stats_of(condition.column), condition.comparison, condition.value);
    case Condition::Test::IsNull:
      return stats_of(condition.column).nulls > 0;
    case Condition::Test::IsNotNull:
      return stats_of(condition.column).has_values();
    case Condition::Test::All:
      return std::ranges::all_of(condition.parts, part_may_match);
    case Condition::Test::Any:
      return std::ranges::any_of(condition.parts, part_may_match);
  }
  std::unreachable();
}

}  // namespace tarn
