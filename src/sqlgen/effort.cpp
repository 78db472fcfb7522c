#include "sqlgen/effort.h"

#include <algorithm>
#include <charconv>
#include <ranges>
#include <unordered_map>

namespace tarn::sqlgen {
namespace {

// In microseconds, as measured on DuckDB 1.5.1 with the shapes of tests/test_large_queries.py.
constexpr double kMostEffort = 2e6;
constexpr double kPerNode = 20;
constexpr double kPerLevelAboveANode = 3;  // several passes walk down again from every node
constexpr double kPerByte = 0.125;         // of a constant
constexpr double kPerNodeAndPushdown = 1;
constexpr double kPerPairOfJoins = 700;
constexpr double kPerPairOfArms = 0.05;         // of an AND or OR
constexpr double kPerPairOfCompoundArms = 4;    // of an OR of ANDs
constexpr double kPerFilterAndAggregate = 150;  // each filter gets a buffer for every aggregate

// Of an expression as it is printed, where a shared part stands once for each use.
struct Size {
  double nodes = 1;
  double inlined_nodes = 1;  // with each column of a subquery replaced by its expression
  double effort = kPerNode;  // of all but its subqueries
  double subqueries = 0;
  double pushdown = 0;  // the nodes in those, each as often as filter pushdown visits it
  double joins = 0;
  bool has_window = false;

  void add(const Size& part) {
    nodes += part.nodes;
    inlined_nodes += part.inlined_nodes;
    effort += part.effort;
    subqueries += part.subqueries;
    pushdown += part.pushdown;
    joins += part.joins;
    has_window |= part.has_window;
  }
};

struct QuerySize {
  double effort = 0;
  double pushdown = 0;
  double joins = 0;  // that are ordered together with those of the query above

  [[nodiscard]] double total() const {
    return effort + (kPerNodeAndPushdown * pushdown) + (kPerPairOfJoins * joins * joins);
  }
};

bool is_call_with(const ir::Expr& expression, std::string_view words) {
  const auto* call = std::get_if<ir::Call>(&expression->what);
  return call != nullptr && call->pattern.contains(words);
}

class Estimator {
 public:
  QuerySize of(const ir::Select& select) {
    QuerySize size;
    const auto add_apart = [&](const ir::Select& part) {
      const QuerySize own = of(part);
      size.effort += own.effort + (kPerPairOfJoins * own.joins * own.joins);
      size.pushdown += own.pushdown;
    };
    if (select.common_tables) {
      for (const auto& table : *select.common_tables | std::views::values) add_apart(*table.second);
    }
    if (select.set_operation) {
      add_apart(*select.set_operation->left);
      add_apart(*select.set_operation->right);
      return size;
    }

    Size all{.joins = std::max(static_cast<double>(select.from.size()) - 1, 0.0)};
    for (const ir::SourcePtr& source : select.from) add_source(*source, all);
    add_conditions(select.where, all);
    for (const ir::Expr& output : select.outputs) all.add(of(output));
    for (const ir::SortKey& key : select.order_by) all.add(of(key.key));
    const auto filters = std::ranges::count_if(
        select.outputs, [](const ir::Expr& output) { return is_call_with(output, " FILTER ("); });
    size.effort += all.effort + all.subqueries +
                   (kPerFilterAndAggregate * static_cast<double>(filters * select.outputs.size()));
    // Filter pushdown visits twice all that is below an aggregate or a window.
    size.pushdown += (all.pushdown + all.nodes) * (select.is_grouped || all.has_window ? 2 : 1);
    size.joins = all.joins;
    return size;
  }

 private:
  void add_source(const ir::Source& source, Size& all) {
    if (const auto* join = std::get_if<ir::Join>(&source.what)) {
      add_source(*join->left, all);
      add_source(*join->right, all);
      add_conditions(join->conditions, all);
      ++all.joins;
    } else if (const auto* select = std::get_if<ir::SelectPtr>(&source.what)) {
      const QuerySize inner = of(**select);
      all.subqueries += inner.effort;
      all.pushdown += inner.pushdown;
      all.joins += inner.joins;
      subqueries_[source.alias] = select->get();
    }
  }

  // A condition is moved down to the tables, and takes in the expressions that it passes.
  void add_conditions(const std::vector<ir::Expr>& conditions, Size& all) {
    for (const ir::Expr& condition : conditions) {
      const Size size = of(condition);
      all.add(size);
      all.effort += kPerNode * (size.inlined_nodes - size.nodes);
    }
    all.effort += kPerPairOfArms * static_cast<double>(conditions.size() * conditions.size());
  }

  Size of(const ir::Expr& expression) {
    if (const auto known = sizes_.find(expression.get()); known != sizes_.end())
      return known->second;
    const Size size = std::visit([&](const auto& node) { return of(node); }, expression->what);
    sizes_.emplace(expression.get(), size);
    return size;
  }

  Size of(const ir::ColumnRef& column) {
    const auto found = subqueries_.find(column.alias);
    if (found == subqueries_.end()) return {};
    const ir::Select& source = *found->second;
    const bool is_aggregate = source.is_grouped && column.column >= source.group_keys;
    if (source.set_operation || is_aggregate) return {};
    return {.inlined_nodes = of(source.outputs.at(column.column)).inlined_nodes};
  }

  static Size of(const ir::Literal& constant) {
    const auto* text = constant.value ? std::get_if<std::string>(&*constant.value) : nullptr;
    const size_t bytes = text != nullptr ? text->size() : 0;
    return {.effort = kPerNode + (kPerByte * static_cast<double>(bytes))};
  }

  Size of(const ir::Subquery& subquery) {
    const QuerySize inner = of(*subquery.select);
    // The engine puts an aggregate of its own on top of most.
    return {.subqueries = inner.effort, .pushdown = 2 * inner.pushdown, .joins = inner.joins + 1};
  }

  Size of(const ir::Call& call) {
    Size size{.has_window = call.pattern.contains(" OVER ")};
    const std::string_view pattern = call.pattern;
    for (size_t at = pattern.find('$'); at != std::string_view::npos; at = pattern.find('$', at)) {
      if (pattern[++at] == '*') {
        for (const ir::Expr& argument : call.arguments) size.add(of(argument));
      } else {
        size_t index = 0;
        std::from_chars(pattern.begin() + at, pattern.end(), index);
        size.add(of(call.arguments.at(index)));
      }
    }
    size.effort += kPerLevelAboveANode * size.nodes;
    if (pattern.starts_with("($0 OR ") || pattern.starts_with("($0 AND ")) {
      const auto arms = static_cast<double>(call.arguments.size());
      const auto compound = static_cast<double>(std::ranges::count_if(
          call.arguments, [](const ir::Expr& arm) { return is_call_with(arm, " AND "); }));
      size.effort += arms * ((kPerPairOfArms * arms) + (kPerPairOfCompoundArms * compound));
    }
    return size;
  }

  std::unordered_map<const ir::Node*, Size> sizes_;
  std::unordered_map<int, const ir::Select*> subqueries_;  // by alias
};

}  // namespace

bool is_quick_to_plan(const ir::Select& select) {
  return Estimator().of(select).total() <= kMostEffort;
}

}  // namespace tarn::sqlgen
