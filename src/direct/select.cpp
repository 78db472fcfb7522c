#include "direct/select.h"

#include <algorithm>
#include <ranges>

#include "direct/grouping.h"
#include "direct/ordering.h"

namespace tarn::direct {
namespace {

// A guard repeats its operand, so a short query can have very many.
constexpr int kMostNodes = 500;

bool fits(const ir::Expr& expression, int& nodes_left) {
  if (--nodes_left < 0) return false;
  const auto* call = expression ? std::get_if<ir::Call>(&expression->what) : nullptr;
  return call == nullptr || std::ranges::all_of(call->arguments, [&](const ir::Expr& argument) {
           return fits(argument, nodes_left);
         });
}

// Whether it is a small stack of queries on one table.
bool is_simple(const ir::Select& select, int& nodes_left) {
  if (select.set_operation || select.from.size() != 1 || !select.grouping_sets.empty())
    return false;
  if (select.is_grouped && (!select.order_by.empty() || select.limit || select.offset))
    return false;
  const auto is_small = [&](const ir::Expr& expression) { return fits(expression, nodes_left); };
  if (--nodes_left < 0 || !std::ranges::all_of(select.outputs, is_small) ||
      !std::ranges::all_of(select.where, is_small) ||
      !std::ranges::all_of(select.order_by, is_small, &ir::SortKey::key))
    return false;
  const auto* inner = std::get_if<ir::SelectPtr>(&select.from[0]->what);
  return inner != nullptr ? is_simple(**inner, nodes_left)
                          : std::holds_alternative<ir::Table>(select.from[0]->what);
}

ColumnPtr gather(const std::vector<Part>& parts, const std::vector<Places>& passed, int number,
                 size_t count) {
  auto column = std::make_shared<Column>(parts[0].rows.column(number)->type());
  column->reserve(count);
  for (const auto& [part, places] : std::views::zip(parts, passed)) {
    if (places.empty()) continue;
    const Column& all = *part.rows.column(number);
    if (places.back() - places.front() + 1 == places.size()) {
      column->append_range(all, places.front(), places.size());
    } else {
      column->append_rows(all, places);
    }
  }
  return column;
}

// The rows of all parts that pass WHERE. The parts must outlive them.
Rows filter(const ir::Select& select, const std::vector<Part>& parts, Budget& budget) {
  std::vector<Places> passed;
  size_t count = 0;
  for (const Part& part : parts) {
    Places& places = passed.emplace_back(all_places(part.rows.count()));
    const Scope scope{select.from[0]->alias, part.rows, budget};
    for (const ir::Expr& condition : select.where) {
      if (places.empty() && part.rows.count() > 0) break;
      if (part.stats && is_true_of_all(condition, scope, part.stats)) continue;
      keep_true(places, *evaluate(condition, scope));
    }
    if (part.is_deleted) std::erase_if(places, part.is_deleted);
    count += places.size();
  }
  return {count, [&parts, &budget, count, passed = std::move(passed)](int number) {
            const ColumnPtr& first = parts[0].rows.column(number);
            if (parts.size() == 1 && count == first->size()) return first;
            return budget.charge(gather(parts, passed, number, count));
          }};
}

Answer group(const ir::Select& select, const Scope& scope) {
  std::vector<ColumnPtr> keys;
  for (int i = 0; i < select.group_keys; ++i) keys.push_back(evaluate(select.outputs[i], scope));
  const Groups groups = group_by(keys, scope.rows.count());
  Answer answer{groups.first_rows.size()};
  for (size_t i = 0; i < select.outputs.size(); ++i) {
    answer.columns.push_back(
        scope.budget.charge(i < keys.size() ? take(*keys[i], groups.first_rows)
                                            : aggregate(select.outputs[i], scope, groups)));
  }
  return answer;
}

Answer project(const ir::Select& select, const Scope& scope) {
  std::optional<Places> places;
  if (!select.order_by.empty() || select.limit || select.offset)
    places = order_and_limit(select, scope);
  if (places && places->size() == scope.rows.count() && std::ranges::is_sorted(*places))
    places.reset();
  Answer answer{places ? places->size() : scope.rows.count()};
  for (const ir::Expr& output : select.outputs) {
    // For all rows, as PostgreSQL does: one beyond the limit can fail too.
    const ColumnPtr column = evaluate(output, scope);
    answer.columns.push_back(places ? scope.budget.charge(take(*column, *places)) : column);
  }
  return answer;
}

Answer answer_of(const ir::Select& select, const std::vector<Part>& table, Budget& budget) {
  std::vector<Part> derived;
  if (const auto* inner = std::get_if<ir::SelectPtr>(&select.from[0]->what)) {
    Answer below = answer_of(**inner, table, budget);
    derived.push_back(
        {{below.rows, [columns = std::move(below.columns)](int i) { return columns.at(i); }}});
  }
  const Rows rows = filter(select, derived.empty() ? table : derived, budget);
  const Scope scope{select.from[0]->alias, rows, budget};
  return select.is_grouped ? group(select, scope) : project(select, scope);
}

}  // namespace

std::optional<Answer> run(const ir::Select& select, const TypeOf& type_of, std::vector<Part> parts,
                          Poll poll) try {
  if (int nodes_left = kMostNodes; !is_simple(select, nodes_left)) return std::nullopt;
  if (parts.empty())
    parts.push_back({{0, [&](int number) { return std::make_shared<Column>(type_of(number)); }}});
  Budget budget(poll);
  return answer_of(select, parts, budget);
} catch (const Declined&) {
  return std::nullopt;
}

}  // namespace tarn::direct
