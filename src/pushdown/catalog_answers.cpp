#include "pushdown/catalog_answers.h"

namespace tarn::pushdown {
namespace {

// Visits a query and those inside it, once each.
class SelectFinder {
 public:
  void enter(const ir::SelectPtr& select) {
    if (!found.insert(select.get()).second) return;
    if (select->common_tables) {
      for (const auto& table : *select->common_tables) enter(table.second.second);
    }
    if (select->set_operation) {
      enter(select->set_operation->left);
      enter(select->set_operation->right);
    }
    for (const ir::SourcePtr& source : select->from) enter(source);
    for (const ir::Expr& output : select->outputs) enter(output);
    for (const ir::Expr& condition : select->where) enter(condition);
  }

  std::set<ir::Select*> found;

 private:
  void enter(const ir::SourcePtr& source) {
    if (const auto* select = std::get_if<ir::SelectPtr>(&source->what)) enter(*select);
    if (const auto* joined = std::get_if<ir::Join>(&source->what)) {
      enter(joined->left);
      enter(joined->right);
    }
  }

  void enter(const ir::Expr& expression) {
    if (!expression || !seen_.insert(expression.get()).second) return;
    if (const auto* inner = std::get_if<ir::Subquery>(&expression->what)) enter(inner->select);
    if (const auto* call = std::get_if<ir::Call>(&expression->what)) {
      for (const ir::Expr& argument : call->arguments) enter(argument);
    }
  }

  std::set<const ir::Node*> seen_;
};

struct PlainAggregate {
  enum class Function : uint8_t { Count, Min, Max };

  Function function;
  std::optional<int> column;  // nothing for count(*)
};

std::optional<PlainAggregate> plain_aggregate(const ir::Expr& output, int alias) {
  using enum PlainAggregate::Function;
  static const std::map<std::string, PlainAggregate::Function> kPatterns{
      {"count($0)", Count}, {"min($0)", Min}, {"max($0)", Max}};
  const auto* call = std::get_if<ir::Call>(&output->what);
  if (call == nullptr || !kPatterns.contains(call->pattern)) return std::nullopt;
  const auto& argument = call->arguments[0]->what;
  if (const auto* star = std::get_if<ir::Call>(&argument); star != nullptr && star->pattern == "*")
    return PlainAggregate{Count};
  const auto* column = std::get_if<ir::ColumnRef>(&argument);
  if (column == nullptr || column->alias != alias) return std::nullopt;
  return PlainAggregate{kPatterns.at(call->pattern), column->column};
}

ir::Expr combined(const ir::Expr& output, PlainAggregate aggregate, const Summary& summary,
                  const TableSource& source) {
  using enum PlainAggregate::Function;
  if (aggregate.function == Count) {
    const int64_t nulls = aggregate.column ? summary.columns.at(*aggregate.column).nulls : 0;
    return ir::call("($0 + $1)",
                    {output, ir::literal({Kind::Int64}, Int128{summary.rows - nulls})});
  }
  const ColumnStats& stats = summary.columns.at(*aggregate.column);
  const bool is_min = aggregate.function == Min;
  // These two ignore NULL.
  return ir::call(
      is_min ? "least($*)" : "greatest($*)",
      {output, ir::literal(source.type_of(*aggregate.column), is_min ? stats.min : stats.max)});
}

void answer_select(ir::Select& select, TableSource& source) {
  std::vector<PlainAggregate> aggregates;
  std::map<int, bool> needs_bounds;
  for (const ir::Expr& output : select.outputs) {
    const auto aggregate = plain_aggregate(output, select.from[0]->alias);
    if (!aggregate) return;
    aggregates.push_back(*aggregate);
    if (aggregate->column)
      needs_bounds[*aggregate->column] |= aggregate->function != PlainAggregate::Function::Count;
  }
  const Summary summary = source.take_summary(needs_bounds);
  if (summary.rows == 0) return;
  for (size_t i = 0; i < aggregates.size(); ++i)
    select.outputs[i] = combined(select.outputs[i], aggregates[i], summary, source);
}

}  // namespace

void answer_from_catalog(const translate::TranslatedQuery& query,
                         const std::function<TableSource&(const RangeTblEntry*)>& source_of) {
  const auto is_ungrouped = [](const translate::Scan& scan) {
    return scan.query->hasAggs && scan.query->groupClause == NIL && scan.query->groupingSets == NIL;
  };
  if (std::ranges::none_of(query.scans, is_ungrouped)) return;
  SelectFinder finder;
  finder.enter(query.select);
  for (ir::Select* select : finder.found) {
    if (select->from.size() != 1 || !select->where.empty() || select->outputs.empty()) continue;
    const auto* table = std::get_if<ir::Table>(&select->from[0]->what);
    if (table == nullptr || !is_ungrouped(query.scans[table->number])) continue;
    answer_select(*select, source_of(query.scans[table->number].entry()));
  }
}

}  // namespace tarn::pushdown
