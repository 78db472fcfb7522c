#include "translate/set_operation.h"

extern "C" {
#include <parser/parse_coerce.h>
}

#include "pg/nodes.h"
#include "translate/comparisons.h"
#include "translate/decimals.h"
#include "translate/grouping.h"

namespace tarn::translate {
namespace {

ir::SetKind kind_of(::SetOperation operation) {
  if (operation == SETOP_UNION) return ir::SetKind::Union;
  return operation == SETOP_INTERSECT ? ir::SetKind::Intersect : ir::SetKind::Except;
}

// The cast that the planner would add, of a placeholder.
Node* conversion(const TargetEntry& entry, Oid type) {
  return pg::call([&] {
    CaseTestExpr* placeholder = makeNode(CaseTestExpr);
    placeholder->typeId = exprType(pg::as<Node>(entry.expr));
    placeholder->typeMod = exprTypmod(pg::as<Node>(entry.expr));
    return coerce_to_common_type(nullptr, pg::as<Node>(placeholder), type, "UNION");
  });
}

}  // namespace

SetOperation::SetOperation(Scope& scope, const Query* query)
    : scope_(scope),
      query_(query),
      top_(*pg::as<SetOperationStmt>(query->setOperations)),
      alias_(scope.context().new_alias()),
      reader_(select_from(combine(query->setOperations), alias_)) {
  scope.context().work.insert(Work::SetOperation);
  if (!compares_rows_) return;
  for (int number = 1; number <= list_length(top_.colTypes); ++number)
    static_cast<void>(column(number));
}

ir::SelectPtr SetOperation::combine(Node* node) {
  pg::check_stack();
  if (IsA(node, RangeTblRef)) {
    const Query* query = rt_fetch(pg::as<RangeTblRef>(node)->rtindex, query_->rtable)->subquery;
    Operand operand{query, scope_.subselect(query), scope_.context().new_alias()};
    operand.converted = select_from(operand.rows->select(), operand.alias);
    return operands_.emplace_back(std::move(operand)).converted;
  }
  const SetOperationStmt& step = *pg::as<SetOperationStmt>(node);
  if (!pg::call(equal, step.colTypes, top_.colTypes) ||
      !pg::call(equal, step.colCollations, top_.colCollations)) {
    refuse("nested set operations of different types");
  }
  require_equality(step.groupClauses);
  compares_rows_ |= step.op != SETOP_UNION || !step.all;
  ir::SelectPtr left = combine(step.larg);
  return std::make_shared<ir::Select>(ir::Select{
      .set_operation = {{kind_of(step.op), step.all, std::move(left), combine(step.rarg)}}});
}

const Value& SetOperation::column(int number) {
  if (columns_.contains(number)) return columns_.at(number);
  std::vector<Value> values;
  for (const Operand& operand : operands_) {
    const Value own = operand.rows->column(number, operand.alias);
    const TargetEntry& entry = *pg::nth<TargetEntry>(operand.query->targetList, number - 1);
    values.push_back(translate_expression(
        scope_, conversion(entry, list_nth_oid(top_.colTypes, number - 1)), &own));
  }
  Value common = unify(scope_.context(), values);
  const bool has_scales =
      std::ranges::any_of(values, [](const Value& value) { return value.shown_scale != nullptr; });
  if (compares_rows_) {
    make_comparable(scope_.context(), Comparison::Equal,
                    list_nth_oid(top_.colCollations, number - 1), values);
    if (std::ranges::any_of(values, has_variants)) {
      refuse("a set operation on equal values that can print differently");
    }
  }
  for (size_t i = 0; i < operands_.size(); ++i) {
    common.sql = values[i].sql;
    common.shown_scale = has_scales ? shown_scale_of(values[i]) : nullptr;
    columns_.insert_or_assign(number, pass_through(*operands_[i].converted, alias_, common));
  }
  return columns_.at(number);
}

}  // namespace tarn::translate
