#include "direct/ordering.h"

#include <algorithm>
#include <ranges>

namespace tarn::direct {
namespace {

// Calls `visit` with a function that tells whether one row comes before another.
void with_order(const Column& column, const ir::SortKey& key, auto visit) {
  with_keys(column, [&](auto key_at) {
    visit([&, key_at, valid = column.valid().data()](uint32_t a, uint32_t b) {
      if ((valid[a] & valid[b]) == 0)
        return key.nulls_first ? valid[a] < valid[b] : valid[a] > valid[b];
      return key.descending ? key_at(b) < key_at(a) : key_at(a) < key_at(b);
    });
  });
}

// Leaves the first so many rows, and those that tie with the last of them.
void keep_leading(Places& places, size_t count, auto precedes) {
  if (count == 0 || count >= places.size()) return;
  Places ranked = places;
  const auto last = ranked.begin() + static_cast<ptrdiff_t>(count) - 1;
  std::nth_element(ranked.begin(), last, ranked.end(), precedes);
  std::erase_if(places, [&](uint32_t place) { return precedes(*last, place); });
}

}  // namespace

Places order_and_limit(const ir::Select& select, const Scope& scope) {
  Places places = all_places(scope.rows.count());
  const size_t first = std::min<size_t>(select.offset.value_or(0), places.size());
  const size_t count = std::min<size_t>(select.limit.value_or(INT64_MAX), places.size() - first);

  std::vector<ColumnPtr> columns;
  for (const ir::SortKey& key : select.order_by) columns.push_back(evaluate(key.key, scope));
  if (!columns.empty()) {
    with_order(*columns[0], select.order_by[0],
               [&](auto precedes) { keep_leading(places, first + count, precedes); });
  }
  // Each pass keeps the order of the later keys among its ties.
  for (size_t i = columns.size(); i-- > 0;) {
    with_order(*columns[i], select.order_by[i], [&](auto precedes) {
      if (!std::ranges::is_sorted(places, precedes)) std::ranges::stable_sort(places, precedes);
    });
  }
  return {std::from_range, places | std::views::drop(first) | std::views::take(count)};
}

}  // namespace tarn::direct
