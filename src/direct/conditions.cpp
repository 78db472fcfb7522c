// Comparisons with constants, and three-valued logic.
#include <algorithm>
#include <array>

#include "base/format.h"
#include "direct/kernels.h"
#include "model/condition.h"

namespace tarn::direct {
namespace {

constexpr Type kBoolean{Kind::Boolean};

// In the order of Comparison.
constexpr std::array<std::string_view, 6> kComparisons{"($0 < $1)",  "($0 <= $1)", "($0 = $1)",
                                                       "($0 >= $1)", "($0 > $1)",  "($0 <> $1)"};

// Whether their values compare as they are stored.
bool have_one_order(Type a, Type b) {
  if (a.is_list || b.is_list) return false;
  return (a.is_integer() && b.is_integer()) || (a.is_float() && b.is_float()) ||
         (a.kind == b.kind && a.scale == b.scale);
}

// As with_keys() gives it for a row of the column.
template <typename Key>
Key key_of(const ir::Literal& constant, const Column& column) {
  if (!have_one_order(constant.type, column.type())) decline();
  if constexpr (std::is_same_v<Key, std::string_view>) {
    return std::get<std::string>(*constant.value);
  } else {
    if (const auto* number = std::get_if<double>(&*constant.value)) return float_key(*number);
    const Int128 integer = std::get<Int128>(*constant.value);
    if (static_cast<Key>(integer) != integer) decline();
    return static_cast<Key>(integer);
  }
}

ColumnPtr compare(const Column& column, Comparison comparison, const ir::Literal& constant) {
  using enum Comparison;
  // These three are computed as the negations of <, = and >, and so share their code.
  const bool is_negated =
      comparison == GreaterOrEqual || comparison == NotEqual || comparison == LessOrEqual;
  const Comparison tested = is_negated ? opposite(comparison) : comparison;
  return with_keys(column, [&](auto key_at) {
    const auto bound = key_of<decltype(key_at(0))>(constant, column);
    const auto each = [&](auto test) {
      return compute(kBoolean, column.valid(),
                     [=](size_t row) { return test(key_at(row), bound) != is_negated; });
    };
    if (tested == Equal) return each(std::equal_to());
    return tested == Less ? each(std::less()) : each(std::greater());
  });
}

Kernel comparing(Comparison comparison) {
  return [=](const Call& call) {
    if (std::holds_alternative<ir::Literal>(call.arguments.at(0)->what))
      return compare(*call[1], mirrored(comparison), call.constant(0));
    return compare(*call[0], comparison, call.constant(1));
  };
}

Kernel membership(bool wanted) {
  return [=](const Call& call) {
    const Call list{arguments_of(call.arguments.at(1), "($*)"), call.scope};
    const ColumnPtr column = call[0];
    return with_keys(*column, [&](auto key_at) {
      using Key = decltype(key_at(0));
      std::vector<Key> members;
      for (size_t i = 0; i < list.arguments.size(); ++i)
        members.push_back(key_of<Key>(list.constant(i), *column));
      std::ranges::sort(members);
      return compute(kBoolean, column->valid(), [&](size_t row) {
        return std::ranges::binary_search(members, key_at(row)) == wanted;
      });
    });
  };
}

ColumnPtr test_each(size_t rows, const auto& test) {
  return compute(kBoolean, std::vector<uint8_t>(rows, 1), test);
}

Kernel truth(bool value) {
  return [=](const Call& call) {
    return test_each(call.scope.rows.count(), [=](size_t /*row*/) { return value; });
  };
}

Kernel null_test(bool wanted) {
  return [=](const Call& call) {
    const ColumnPtr column = call[0];
    return test_each(column->size(), [&](size_t row) { return column->is_null(row) == wanted; });
  };
}

ColumnPtr negate(const Call& call) {
  const ColumnPtr column = call.of_kind(0, Kind::Boolean);
  return compute(kBoolean, column->valid(),
                 [&](size_t row) { return !load<bool>(column->data(), row); });
}

// OR, where true is decisive, and AND, where false is.
ColumnPtr connect(const Column& a, const Column& b, bool decisive) {
  const auto is_decided = [&](size_t row) {
    return (!a.is_null(row) && load<bool>(a.data(), row) == decisive) ||
           (!b.is_null(row) && load<bool>(b.data(), row) == decisive);
  };
  std::vector<uint8_t> valid = valid_in_both(a, b);
  for (size_t row = 0; row < valid.size(); ++row) valid[row] |= is_decided(row) ? 1U : 0U;
  return compute(kBoolean, std::move(valid),
                 [&](size_t row) { return is_decided(row) == decisive; });
}

ColumnPtr is_not_finite_or(const Call& call) {
  const ColumnPtr number = call.of_kind(0, Kind::Float64);
  const ColumnPtr is_not_finite = compute(kBoolean, number->valid(), [&](size_t row) {
    return !std::isfinite(load<double>(number->data(), row));
  });
  return connect(*is_not_finite, *call.of_kind(1, Kind::Boolean), true);
}

// The engine gets to fail in its own way.
ColumnPtr guarded(const Call& call) {
  Places bad = all_places(call.scope.rows.count());
  keep_true(bad, *call[0]);
  if (!bad.empty()) decline();
  return call[1];
}

// Whether it is "($0 AND $1 AND …)", for that word.
bool joins_all_by(std::string_view word, std::string_view pattern) {
  std::string expected = "($0";
  for (int index = 1; expected.size() + 1 < pattern.size(); ++index)
    expected += fmt(" {} ${}", word, index);
  return pattern == expected + ')';
}

}  // namespace

bool is_true_of_all(const ir::Expr& condition, const Scope& scope,
                    const std::function<ColumnStats(int)>& stats_of) {
  const auto* call = std::get_if<ir::Call>(&condition->what);
  if (call == nullptr) return false;
  const auto* pattern = std::ranges::find(kComparisons, call->pattern);
  if (pattern == kComparisons.end()) return false;
  const auto* column = std::get_if<ir::ColumnRef>(&call->arguments.at(0)->what);
  const auto* bound = std::get_if<ir::Literal>(&call->arguments.at(1)->what);
  if (column == nullptr || column->alias != scope.alias || bound == nullptr || !bound->value ||
      bound->type.is_float() ||
      !have_one_order(bound->type, scope.rows.column(column->column)->type()))
    return false;
  const ColumnStats stats = stats_of(column->column);
  const auto comparison = static_cast<Comparison>(pattern - kComparisons.begin());
  return stats.nulls == 0 && !may_compare(stats, opposite(comparison), *bound->value);
}

void add_conditions(Kernels& kernels) {
  for (uint8_t i = 0; const std::string_view pattern : kComparisons)
    kernels.emplace(pattern, comparing(static_cast<Comparison>(i++)));
  kernels.insert({
      {"true", truth(true)},
      {"false", truth(false)},
      {"($0 IN $1)", membership(true)},
      {"($0 NOT IN $1)", membership(false)},
      // The first half repeats the second, in a form that is faster in the engine.
      {"(list_contains($0, $1) AND $2)", [](const Call& call) { return call[2]; }},
      {"($0 IS NULL)", null_test(true)},
      {"($0 IS NOT NULL)", null_test(false)},
      {"(NOT $0)", negate},
      {"(NOT isfinite($0) OR $1)", is_not_finite_or},
      {ir::kGuard, guarded},
  });
}

Kernel connective_kernel(std::string_view pattern) {
  if (!pattern.starts_with("($0")) return {};
  const bool is_or = joins_all_by("OR", pattern);
  if (!is_or && !joins_all_by("AND", pattern)) return {};
  return [=](const Call& call) {
    ColumnPtr result = call.of_kind(0, Kind::Boolean);
    for (size_t i = 1; i < call.arguments.size(); ++i)
      result = connect(*result, *call.of_kind(i, Kind::Boolean), is_or);
    return result;
  };
}

}  // namespace tarn::direct
