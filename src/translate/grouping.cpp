#include "translate/grouping.h"

#include "pg/nodes.h"
#include "translate/allow_list.h"
#include "translate/comparisons.h"
#include "translate/ordered_aggregates.h"

namespace tarn::translate {

namespace {

AggregateRule rule_of(const Aggref& call) {
  if (AggregateRule ordered = ordered_aggregate(call)) return ordered;
  const auto listed = allow_list().aggregates.find(call.aggfnoid);
  if (listed == allow_list().aggregates.end()) refuse_function(call.aggfnoid);
  if (call.aggorder != NIL) refuse("ORDER BY in an aggregate");
  return listed->second;
}

}  // namespace

void require_equality(const List* sort_group_clauses) {
  for (const auto* clause : pg::items<SortGroupClause>(sort_group_clauses)) {
    static_cast<void>(require_comparison(clause->eqop));
  }
}

Grouping::Grouping(Context& context, ir::SelectPtr input, const std::vector<Key>& keys,
                   std::vector<std::vector<int>> sets)
    : context_(context),
      input_(std::move(input)),
      alias_(context.new_alias()),
      reader_(select_from(input_, alias_)) {
  std::vector<Value> inside;
  for (const Key& key : keys) {
    const Value& value =
        inside.emplace_back(comparable(context, Comparison::Equal, key.collation, key.value));
    Value& outside =
        keys_.emplace_back(value.with(ir::column(alias_, input_->add_output(value.sql))));
    outside.origin = value.origin;
  }
  input_->is_grouped = true;
  input_->group_keys = static_cast<int>(keys.size());
  input_->grouping_sets = std::move(sets);
  // Without keys it takes an aggregate to make one row. This one goes when a real one comes, since
  // a count makes correlated subqueries slower.
  has_stand_in_ = keys.empty();
  if (has_stand_in_) input_->add_output(ir::call("count(*)"));

  // A group that has two forms of its key is left to PostgreSQL, which shows the first.
  for (size_t i = 0; i < keys.size(); ++i) {
    Value& key = keys_[i];
    if (key.shown_scale) {
      const ir::Expr scale = add("min($0)", {inside[i].shown_scale});
      const ir::Expr largest = add("max($0)", {inside[i].shown_scale});
      key.shown_scale = context.guard(
          ir::call("($0 <> $1 AND $2 IS NOT NULL)", {scale, largest, key.sql}), scale);
    }
    if (key.can_be_negative_zero) {
      const ir::Expr has_sign = add("bool_or(signbit($0))", {inside[i].sql});
      key.sql = context.guard(ir::call("($0 = 0 AND $1)", {key.sql, has_sign}), key.sql);
    }
  }
}

ir::Expr Grouping::add(std::string pattern, std::vector<ir::Expr> arguments) {
  if (std::exchange(has_stand_in_, false)) input_->outputs.pop_back();
  return ir::column(alias_, input_->add_output(ir::call(std::move(pattern), std::move(arguments))));
}

Value Grouping::aggregate(Scope& rows, const Aggref& call) {
  const AggregateRule rule = rule_of(call);
  require_equality(call.aggdistinct);

  const bool is_distinct = call.aggdistinct != NIL;
  std::vector<Value> arguments;
  for (const TargetEntry* entry : pg::items<TargetEntry>(call.args)) {
    Value argument = translate_expression(rows, entry->expr);
    if (is_distinct) {
      const Oid collation = pg::call(exprCollation, pg::as<Node>(entry->expr));
      argument = comparable(context_, Comparison::Equal, collation, argument);
    }
    arguments.push_back(std::move(argument));
  }
  for (const Node* direct : pg::items<Node>(call.aggdirectargs))
    arguments.push_back(translate_expression(rows, direct));
  const ir::Expr filter = call.aggfilter ? translate_expression(rows, call.aggfilter).sql : nullptr;
  const auto apply = [&](std::string_view function, ir::Expr argument) {
    return add(fmt("{}({}$0){}", function, is_distinct ? "DISTINCT " : "",
                   filter ? " FILTER (WHERE $1)" : ""),
               {std::move(argument), filter});
  };
  return rule({{context_, call.aggtype, call.inputcollid, arguments}, is_distinct, apply});
}

Value Grouping::absent_keys(const std::vector<int>& places) {
  if (input_->grouping_sets.empty()) return computed(INT4OID, integer(0), {0, 0});
  std::vector<ir::Expr> keys;
  for (const int place : places) keys.push_back(input_->outputs.at(place));
  return computed(INT4OID, add("CAST(GROUPING($*) AS INTEGER)", std::move(keys)),
                  {0, std::ldexp(1, static_cast<int>(places.size()))});
}

Value Grouping::any_value(const Value& value) {
  Value result = value.with(add("first($0)", {value.sql}));
  if (value.shown_scale) result.shown_scale = add("first($0)", {value.shown_scale});
  return result;
}

}  // namespace tarn::translate
