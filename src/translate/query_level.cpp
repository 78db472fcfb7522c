#include "translate/query_level.h"

extern "C" {
#include <parser/parse_agg.h>
}

#include "pg/nodes.h"
#include "translate/comparisons.h"
#include "translate/tables.h"

namespace tarn::translate {
namespace {

Oid collation_of(const void* expression) {
  return pg::call(exprCollation, pg::as<Node>(expression));
}

bool reads_a_column(const Node* expression) {
  return pg::call([&] {
    return contain_var_clause(eval_const_expressions(nullptr, pg::as<Node>(expression)));
  });
}

void require_plain_select(const Query& query) {
  if (query.commandType != CMD_SELECT || query.hasModifyingCTE) refuse("a data-modifying WITH");
  if (query.rowMarks != NIL) refuse("row locks");
  if (query.hasTargetSRFs) refuse("a set-returning function");
  // PostgreSQL computes these even where nothing reads them.
  if (pg::call(contain_volatile_functions, pg::as<Node>(query.targetList))) {
    refuse("a volatile function");
  }
}

}  // namespace

QueryLevel::QueryLevel(Context& context, const Query* query, Scope* outer, FromClause* outer_from,
                       bool is_order_seen)
    : Scope(context), query_(query), from_(context, query, outer, outer_from) {
  pg::check_stack();
  in_stage(Stage::Output, nullptr, [&] { require_plain_select(*query); });

  if (query->setOperations != nullptr) {
    select_ = set_operation_.emplace(from_, query).select();
  } else {
    from_.translate(*select_);
  }
  if (is_grouped(*query)) group();
  if (query->hasWindowFuncs)
    select_ = windows_.emplace(static_cast<Scope&>(*this), from_, select_, query).select();
  if (query->distinctClause != NIL) {
    context.work.insert(Work::Distinct);
    in_stage(Stage::Grouping, nullptr,
             [&] { query->hasDistinctOn ? keep_first_of_each() : remove_duplicates(); });
  }
  in_stage(Stage::Order, nullptr, [&] { sort(is_order_seen); });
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
    Scope& scope = windows_ ? *windows_ : static_cast<Scope&>(*this);
    Value value =
        set_operation_ ? set_operation_->column(number) : translate_expression(scope, entry->expr);
    for (Layer& filter : filters_) value = filter.lift(value);
    targets_.emplace(number, std::move(value));
  }
  return targets_.at(number);
}

Value QueryLevel::variable(const Var* variable) {
  if (!grouping_ || variable->varlevelsup > 0) return from_.variable(variable);
  if (rt_fetch(variable->varno, query_->rtable)->rtekind == RTE_GROUP) {
    return grouping_->key(variable->varattno - 1);
  }
  return grouping_->any_value(rows().variable(variable));  // it depends on a grouped primary key
}

Value QueryLevel::aggregate(const Aggref* call) {
  if (!grouping_ || call->agglevelsup > 0) refuse("an aggregate of an outer query");
  return grouping_->aggregate(rows(), *call);
}

Value QueryLevel::grouping(const GroupingFunc* call) {
  if (!grouping_ || call->agglevelsup > 0) refuse("GROUPING of an outer query");
  std::vector<int> places;
  for (int i = 0; i < list_length(call->refs); ++i)
    places.push_back(place_of_key(list_nth_int(call->refs, i)));
  return grouping_->absent_keys(places);
}

std::unique_ptr<Subselect> QueryLevel::subselect(const Query* query) {
  return std::make_unique<QueryLevel>(context(), query, static_cast<Scope*>(this), &from_);
}

// The scope of an aggregate's arguments.
Scope& QueryLevel::rows() { return ungrouped_ ? *ungrouped_ : static_cast<Scope&>(from_); }

int QueryLevel::place_of_key(Index reference) const {
  const auto clauses = pg::items<SortGroupClause>(query_->groupClause);
  return static_cast<int>(std::ranges::find(clauses, reference, &SortGroupClause::tleSortGroupRef) -
                          clauses.begin());
}

std::vector<std::vector<int>> QueryLevel::grouping_sets() const {
  constexpr int kMostSets = 64;  // each takes a hash table
  if (query_->groupingSets == NIL) return {};
  const List* sets =
      pg::call(expand_grouping_sets, query_->groupingSets, query_->groupDistinct, -1);
  if (list_length(sets) > kMostSets) refuse("over 64 grouping sets");
  if (query_->groupClause == NIL) refuse("grouping sets without a key");
  // The engine loses the total of no rows when it turns a correlated subquery into a join.
  if (is_correlated(query_)) refuse("correlated grouping sets");
  std::vector<std::vector<int>> places;
  for (const List* set : pg::items<List>(sets)) {
    places.emplace_back();
    for (int i = 0; i < list_length(set); ++i)
      places.back().push_back(place_of_key(list_nth_int(set, i)));
  }
  return places;
}

void QueryLevel::group() {
  context().work.insert(Work::Aggregate);
  in_stage(Stage::Grouping, nullptr, [&] {
    require_equality(query_->groupClause);
    std::vector<Grouping::Key> keys;
    for (const RangeTblEntry* entry : pg::items<RangeTblEntry>(query_->rtable)) {
      for (const Node* key : pg::items<Node>(entry->groupexprs)) {
        // PostgreSQL does not always make such a key NULL in the sets that lack it.
        if (query_->groupingSets != NIL && !reads_a_column(key))
          refuse("a constant in grouping sets");
        keys.push_back({translate_expression(from_, key), collation_of(key)});
      }
    }
    if (query_->groupingSets != NIL) {
      // As columns the keys stay apart, even where two translate to the same expression.
      select_ = ungrouped_.emplace(from_, from_, select_).select();
      for (Grouping::Key& key : keys) {
        key.value =
            ungrouped_->lift(comparable(context(), Comparison::Equal, key.collation, key.value));
      }
    }
    select_ = grouping_.emplace(context(), select_, keys, grouping_sets()).select();
    if (from_.is_derived_table() && is_correlated(query_)) grouping_->keep_total_of_no_rows();
  });
  for (Node* conjunct : pg::conjuncts(query_->havingQual)) {
    const Value value =
        in_stage(Stage::Having, conjunct, [&] { return translate_expression(*this, conjunct); });
    select_->where.push_back(value.sql);
    if (value.is_false()) break;
  }
}

std::vector<Ordered> QueryLevel::keys(const List* clauses) {
  return keys_of(clauses, query_->targetList,
                 [&](const TargetEntry& entry) { return target(entry.resno); });
}

void QueryLevel::remove_duplicates() {
  require_equality(query_->distinctClause);
  std::vector<Grouping::Key> columns;
  for (const Ordered& key : keys(query_->distinctClause))
    columns.push_back({key.value, key.collation});
  const Grouping distinct(context(), select_, columns);
  // Any other entry is a key of the groups or of a window, which has served its purpose.
  for (const TargetEntry* entry : pg::items<TargetEntry>(query_->targetList))
    targets_.insert_or_assign(entry->resno, constant(pg::type_of(entry->expr), {.isnull = true}));
  for (size_t i = 0; auto* clause : pg::items<SortGroupClause>(query_->distinctClause)) {
    const TargetEntry* entry = pg::call(get_sortgroupclause_tle, clause, query_->targetList);
    targets_.at(entry->resno) = distinct.key(i++);
  }
  select_ = distinct.select();
}

// DISTINCT ON.
void QueryLevel::keep_first_of_each() {
  const std::vector<Ordered> distinct = keys(query_->distinctClause);
  std::vector<Ordered> order = keys(query_->sortClause);
  std::erase_if(order, [&](const Ordered& key) {
    return std::ranges::any_of(distinct, [&](const Ordered& other) {
      return other.clause->tleSortGroupRef == key.clause->tleSortGroupRef;
    });
  });
  if (order.empty() && has_sorted_subquery(query_))
    refuse("DISTINCT ON that relies on a sorted subquery");
  const ir::Expr place = ir::call("row_number() OVER ($0$1)",
                                  {partition_by(context(), distinct), order_by(context(), order)});
  keep_rows(place, "($0 = 1)");
}

// For a condition on a value that the engine can compute only in a select list.
void QueryLevel::keep_rows(ir::Expr value, const char* condition) {
  Layer& layer = filters_.emplace_back(static_cast<Scope&>(*this), from_, select_);
  for (Value& target : targets_ | std::views::values) target = layer.lift(target);
  select_ = layer.select();
  select_->where.push_back(ir::call(condition, {layer.lift(std::move(value))}));
}

std::optional<int64_t> QueryLevel::row_count(Node* expression) {
  if (expression == nullptr) return std::nullopt;
  const Value value = translate_expression(*this, expression);
  if (value.is_null()) return std::nullopt;
  const int64_t count = constant_integer(value, "a LIMIT or OFFSET");
  if (count < 0 || count > PG_INT64_MAX / 4) refuse("a negative or huge LIMIT or OFFSET");
  return count;
}

void QueryLevel::sort(bool is_order_seen) {
  const std::optional<int64_t> limit = row_count(query_->limitCount);
  std::optional<int64_t> offset = row_count(query_->limitOffset);
  if (offset == 0) offset.reset();
  const bool is_limited = query_->limitCount != nullptr || offset;
  if (!is_limited && !is_order_seen) return;

  if (is_limited) context().work.insert(Work::Limit);
  if (query_->sortClause != NIL) context().work.insert(Work::Sort);
  const std::vector<Ordered> order = keys(query_->sortClause);
  if (query_->limitOption == LIMIT_OPTION_WITH_TIES) {
    if (!from_.is_outermost() || !limit || offset) refuse("WITH TIES");
    keep_rows(may_be_among_first(context(), order, *limit), "$0");
    return;
  }
  for (const Ordered& key : order) select_->order_by.push_back(sort_key(context(), key));
  select_->limit = limit;
  select_->offset = offset;
}

}  // namespace tarn::translate
