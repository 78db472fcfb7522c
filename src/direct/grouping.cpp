#include "direct/grouping.h"

#include <algorithm>
#include <ranges>

namespace tarn::direct {
namespace {

uint64_t hash_of(int64_t key) { return key; }
uint64_t hash_of(Int128 key) { return std::hash<std::string_view>()(bytes_of(key)); }
uint64_t hash_of(std::string_view key) { return std::hash<std::string_view>()(key); }

// The finalizer of SplitMix64. Buckets of time differ only in their middle bits.
uint64_t mixed(uint64_t bits) {
  bits = (bits ^ (bits >> 30U)) * 0xBF58'476D'1CE4'E5B9U;
  bits = (bits ^ (bits >> 27U)) * 0x94D0'49BB'1331'11EBU;
  return bits ^ (bits >> 31U);
}

// Calls `visit` with a function that tells whether two rows have the same key, and one that hashes
// it.
void with_equality(const Column& key, auto visit) {
  with_keys(key, [&, valid = key.valid().data()](auto key_at) {
    visit(
        [=](size_t a, size_t b) {
          return valid[a] == valid[b] && (valid[a] == 0 || key_at(a) == key_at(b));
        },
        [=](size_t row) { return valid[row] != 0 ? hash_of(key_at(row)) : 0; });
  });
}

Places ends_of_runs(std::span<const ColumnPtr> keys, uint32_t rows) {
  std::vector<uint8_t> is_last(rows);
  for (const ColumnPtr& key : keys) {
    with_equality(*key, [rows, marks = is_last.data()](auto are_equal, auto /*hash*/) {
      for (uint32_t row = 1; row < rows; ++row) marks[row - 1] |= are_equal(row - 1, row) ? 0U : 1U;
    });
  }
  if (rows == 0) return {};
  is_last.back() = 1;
  Places ends(std::ranges::count(is_last, 1));
  for (uint32_t row = 0, run = 0; row < rows; ++row) {
    ends[run] = row + 1;  // until the run's last row has been written; that takes no branch
    run += is_last[row];
  }
  return ends;
}

// Splits the groups by one more key.
void refine(Groups& groups, auto are_equal, auto hash) {
  Places old_groups;  // of each new one
  groups.first_rows.clear();
  Places slots(std::bit_ceil(2 * groups.of_run.size()), Column::kNoRow);
  for (uint32_t row = 0;
       const auto& [end, group] : std::views::zip(groups.run_ends, groups.of_run)) {
    const auto slot_at = [&](uint64_t place) { return &slots[place & (slots.size() - 1)]; };
    uint64_t place = mixed(mixed(group) + hash(row));
    uint32_t* slot = slot_at(place);
    while (*slot != Column::kNoRow &&
           (old_groups[*slot] != group || !are_equal(groups.first_rows[*slot], row)))
      slot = slot_at(++place);
    if (*slot == Column::kNoRow) {
      *slot = old_groups.size();
      old_groups.push_back(group);
      groups.first_rows.push_back(row);
    }
    group = *slot;
    row = end;
  }
}

// The rows that an aggregate takes: those that pass its FILTER.
struct Input {
  const Groups& groups;
  ColumnPtr filter;

  // Calls add(the state of its group, row) for each row that has a value in the column, if there is
  // one.
  template <typename State>
  [[gnu::flatten]] std::vector<State> fold(const Column* column, auto add) const {
    std::vector<uint8_t> is_taken =
        column != nullptr
            ? column->valid()
            : std::vector<uint8_t>(groups.run_ends.empty() ? 0 : groups.run_ends.back(), 1);
    for (size_t row = 0; filter && row < is_taken.size(); ++row) {
      if (filter->is_null(row) || !load<bool>(filter->data(), row)) is_taken[row] = 0;
    }
    std::vector<State> states(groups.first_rows.size());
    for (uint32_t row = 0;
         const auto [end, group] : std::views::zip(groups.run_ends, groups.of_run)) {
      State state = states[group];  // a copy stays in registers
      for (; row < end; ++row) {
        if (is_taken[row] != 0) add(state, row);
      }
      states[group] = state;
    }
    return states;
  }
};

template <typename Number>
struct Sum {
  Number value{};
  uint8_t is_valid = 0;
};

template <typename Number>
std::vector<uint8_t> valid_of(const std::vector<Sum<Number>>& sums) {
  return {std::from_range, sums | std::views::transform(&Sum<Number>::is_valid)};
}

ColumnPtr count(const Input& input, const Column* column) {
  const auto counts = input.fold<int64_t>(column, [](int64_t& rows, uint32_t /*row*/) { ++rows; });
  return compute({Kind::Int64}, std::vector<uint8_t>(counts.size(), 1),
                 [&](size_t group) { return counts[group]; });
}

ColumnPtr sum(const Input& input, const Column& column) {
  const Type type = column.type();
  if (type.is(Kind::Float64)) {
    const auto sums = input.fold<Sum<double>>(&column, [&](Sum<double>& sum, uint32_t row) {
      sum = {sum.value + load<double>(column.data(), row), 1};
    });
    return compute(type, valid_of(sums), [&](size_t group) { return sums[group].value; });
  }
  if (!type.is_integer() && !type.is(Kind::Decimal)) decline();
  const auto sums = with_integers(column, [&](auto integer_at) {
    return input.fold<Sum<Int128>>(&column, [=](Sum<Int128>& sum, uint32_t row) {
      if (__builtin_add_overflow(sum.value, integer_at(row), &sum.value)) decline();
      sum.is_valid = 1;
    });
  });
  return compute_integers({Kind::Decimal, kMaxDigits, type.scale}, valid_of(sums),
                          [&](size_t group) { return sums[group].value; });
}

// The value in the first row of each group whose key none beats.
ColumnPtr at_extreme(const Input& input, const Column& value, const Column& key, auto beats) {
  return with_keys(key, [&](auto key_at) {
    struct Best {
      decltype(key_at(0)) key{};
      uint32_t row = Column::kNoRow;
    };
    const auto all = input.fold<Best>(&key, [=](Best& best, uint32_t row) {
      const auto candidate = key_at(row);
      const bool wins = beats(candidate, best.key) | (best.row == Column::kNoRow);
      best = {wins ? candidate : best.key, wins ? row : best.row};
    });
    return take(value, Places(std::from_range, all | std::views::transform(&Best::row)));
  });
}

ColumnPtr at_extreme(const Input& input, const Column& value, const Column& key, bool is_least) {
  return is_least ? at_extreme(input, value, key, std::less())
                  : at_extreme(input, value, key, std::greater());
}

}  // namespace

Groups group_by(std::span<const ColumnPtr> keys, size_t rows) {
  Groups groups{.run_ends = ends_of_runs(keys, rows), .first_rows = {0}};
  groups.of_run.resize(groups.run_ends.size());
  for (const ColumnPtr& key : keys)
    with_equality(*key, [&](auto are_equal, auto hash) { refine(groups, are_equal, hash); });
  return groups;
}

ColumnPtr aggregate(const ir::Expr& expression, const Scope& scope, const Groups& groups) {
  const auto* node = std::get_if<ir::Call>(&expression->what);
  if (node == nullptr) decline();
  const Call call{node->arguments, scope};
  Input input{groups};
  std::string_view pattern = node->pattern;
  if (constexpr std::string_view kFilter = " FILTER (WHERE $1)"; pattern.ends_with(kFilter)) {
    pattern.remove_suffix(kFilter.size());
    input.filter = call.of_kind(1, Kind::Boolean);
  }

  if (pattern == "count(*)") return count(input, nullptr);
  if (pattern == "count($0)") {
    const auto* star = std::get_if<ir::Call>(&node->arguments.at(0)->what);
    return count(input, star != nullptr && star->pattern == "*" ? nullptr : call[0].get());
  }
  if (pattern == "sum($0)") return sum(input, *call[0]);
  if (pattern == "min($0)" || pattern == "max($0)") {
    const ColumnPtr column = call[0];
    return at_extreme(input, *column, *column, pattern == "min($0)");
  }
  if (pattern == "arg_min_null($0)" || pattern == "arg_max_null($0)") {
    const Call pair{arguments_of(node->arguments.at(0), "$0, $1"), scope};
    return at_extreme(input, *pair[0], *pair[1], pattern == "arg_min_null($0)");
  }
  decline();
}

}  // namespace tarn::direct
