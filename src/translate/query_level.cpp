#include "translate/query_level.h"

#include "pg/nodes.h"
#include "translate/comparisons.h"

namespace tarn::translate {
namespace {

Oid collation_of(const void* expression) {
  return pg::call(exprCollation, pg::as<Node>(expression));
}

void require_plain_select(const Query& query) {
  if (query.commandType != CMD_SELECT || query.hasModifyingCTE) refuse("a data-modifying WITH");
  if (query.rowMarks != NIL) refuse("row locks");
  if (query.hasWindowFuncs) refuse("window functions");
  if (query.hasTargetSRFs) refuse("a set-returning function");
  if (query.groupingSets != NIL) refuse("grouping sets");
  if (query.hasDistinctOn) refuse("DISTINCT ON");
  if (query.limitOption == LIMIT_OPTION_WITH_TIES) refuse("WITH TIES");
  // PostgreSQL computes these even where nothing reads them.
  if (pg::call(contain_volatile_functions, pg::as<Node>(query.targetList))) {
    refuse("a volatile function");
  }
}

}  // namespace

QueryLevel::QueryLevel(Context& context, const Query* query, Scope* outer, FromClause* outer_from)
    : Scope(context), query_(query), from_(context, query, outer, outer_from) {
  pg::call(check_stack_depth);
  in_stage(Stage::Output, nullptr, [&] { require_plain_select(*query); });

  if (query->setOperations != nullptr) {
    select_ = set_operation_.emplace(from_, query).select();
  } else {
    from_.translate(*select_);
  }
  if (query->hasAggs || query->groupClause != NIL || query->havingQual != nullptr) group();
  if (query->distinctClause != NIL)
    in_stage(Stage::Grouping, nullptr, [&] { remove_duplicates(); });
  in_stage(Stage::Order, nullptr, [&] { sort(); });
  select_->common_tables = from_.common_tables();
}

Value QueryLevel::column(int number, int alias) {
  if (!outputs_.contains(number)) {
    const Value output = pass_through(*select_, 0, target(number));
    outputs_.emplace(number, output);
  }
  const auto under_alias = [&](const ir::Expr& output) {
    return output ? ir::column(alias, std::get<ir::ColumnRef>(output->what).column) : nullptr;
  };
  Value value = outputs_.at(number);
  value.sql = under_alias(value.sql);
  value.shown_scale = under_alias(value.shown_scale);
  if (select_->limit || select_->offset) value.origin.reset();  // pruning would let other rows in
  return value;
}

const Value& QueryLevel::target(int number) {
  if (!targets_.contains(number)) {
    const TargetEntry* entry =
        get_tle_by_resno(query_->targetList, static_cast<AttrNumber>(number));
    Value value =
        set_operation_ ? set_operation_->column(number) : translate_expression(*this, entry->expr);
    targets_.emplace(number, std::move(value));
  }
  return targets_.at(number);
}

Value QueryLevel::variable(const Var* variable) {
  if (!grouping_ || variable->varlevelsup > 0) return from_.variable(variable);
  if (rt_fetch(variable->varno, query_->rtable)->rtekind == RTE_GROUP) {
    return grouping_->key(variable->varattno - 1);
  }
  return grouping_->any_value(from_.variable(variable));  // it depends on a grouped primary key
}

Value QueryLevel::aggregate(const Aggref* call) {
  if (!grouping_ || call->agglevelsup > 0) refuse("an aggregate of an outer query");
  return grouping_->aggregate(from_, *call);
}

std::unique_ptr<Subselect> QueryLevel::subselect(const Query* query) {
  return std::make_unique<QueryLevel>(context(), query, static_cast<Scope*>(this), &from_);
}

void QueryLevel::group() {
  context().work.insert(Work::Aggregate);
  in_stage(Stage::Grouping, nullptr, [&] {
    require_equality(query_->groupClause);
    std::vector<Grouping::Key> keys;
    for (const RangeTblEntry* entry : pg::items<RangeTblEntry>(query_->rtable)) {
      for (const Node* key : pg::items<Node>(entry->groupexprs)) {
        keys.push_back({translate_expression(from_, key), collation_of(key)});
      }
    }
    select_ = grouping_.emplace(context(), select_, keys).select();
  });
  for (Node* conjunct : pg::conjuncts(query_->havingQual)) {
    const Value value =
        in_stage(Stage::Having, conjunct, [&] { return translate_expression(*this, conjunct); });
    select_->where.push_back(value.sql);
    if (value.is_false()) break;
  }
}

const TargetEntry& QueryLevel::entry_of(SortGroupClause* clause) const {
  return *pg::call(get_sortgroupclause_tle, clause, query_->targetList);
}

void QueryLevel::remove_duplicates() {
  context().work.insert(Work::Distinct);
  require_equality(query_->distinctClause);
  const auto clauses = pg::items<SortGroupClause>(query_->distinctClause);
  std::vector<Grouping::Key> keys;
  for (SortGroupClause* clause : clauses) {
    keys.push_back({target(entry_of(clause).resno), collation_of(entry_of(clause).expr)});
  }
  const Grouping distinct(context(), select_, keys);
  for (size_t i = 0; SortGroupClause* clause : clauses) {
    targets_.at(entry_of(clause).resno) = distinct.key(i++);
  }
  select_ = distinct.select();
}

std::optional<int64_t> QueryLevel::row_count(Node* expression) {
  if (expression == nullptr) return std::nullopt;
  const Value value = translate_expression(*this, expression);
  if (value.is_null()) return std::nullopt;
  const int64_t count = constant_integer(value, "a LIMIT or OFFSET");
  if (count < 0 || count > PG_INT64_MAX / 4) refuse("a negative or huge LIMIT or OFFSET");
  return count;
}

void QueryLevel::sort() {
  select_->limit = row_count(query_->limitCount);
  select_->offset = row_count(query_->limitOffset);
  if (select_->offset == 0) select_->offset.reset();
  if (query_->limitCount != nullptr || select_->offset) context().work.insert(Work::Limit);
  for (SortGroupClause* clause : pg::items<SortGroupClause>(query_->sortClause)) {
    context().work.insert(Work::Sort);
    const TargetEntry& entry = entry_of(clause);
    const Comparison order = require_comparison(clause->sortop);
    const Value key = comparable(context(), order, collation_of(entry.expr), target(entry.resno));
    // The engine rebuilds a sorted column from its sort key, in which -0 is 0.
    select_->order_by.push_back(
        {key.can_be_negative_zero ? ir::call("add($0, 0)", {key.sql}) : key.sql,
         order == Comparison::Greater, clause->nulls_first});
  }
}

}  // namespace tarn::translate
