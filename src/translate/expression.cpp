#include "translate/expression.h"

extern "C" {
#include <utils/typcache.h>
}

#include "convert/bucketing.h"
#include "pg/nodes.h"
#include "translate/allow_list.h"
#include "translate/comparisons.h"
#include "translate/decimals.h"
#include "translate/tables.h"
#include "translate/text_casts.h"
#include "translate/time_bucket.h"

namespace tarn::translate {
namespace {

// Of a column and the values that it is compared with.
bool is_short_list_of_texts(std::span<const Value> operands) {
  constexpr size_t kMostValues = 16;
  const auto values = operands.subspan(1);
  return operands[0].origin && operands[0].type().kind == Kind::Text && values.size() > 1 &&
         values.size() <= kMostValues &&
         std::ranges::all_of(values, [](const Value& each) { return each.constant.has_value(); });
}

// Whether PostgreSQL can compute it once, before any row is read.
bool reads_no_row(Node* expression) {
  bool binds_placeholder = false;
  const auto needs_more = [&](Node* node, int /*depth*/) {
    switch (nodeTag(node)) {
      case T_Param:
        return pg::as<Param>(node)->paramkind != PARAM_EXTERN &&
               pg::as<Param>(node)->paramkind != PARAM_EXEC;
      case T_CaseExpr:
      case T_ArrayCoerceExpr:
        binds_placeholder = true;
        return false;
      case T_CaseTestExpr:
        return !binds_placeholder;
      case T_FuncExpr:
        return pg::as<FuncExpr>(node)->funcretset;
      case T_OpExpr:
        return pg::as<OpExpr>(node)->opretset;
      case T_ArrayExpr:
      case T_BoolExpr:
      case T_CoalesceExpr:
      case T_CoerceToDomain:
      case T_CoerceViaIO:
      case T_Const:
      case T_DistinctExpr:
      case T_FieldSelect:
      case T_List:
      case T_MinMaxExpr:
      case T_NullIfExpr:
      case T_NullTest:
      case T_RelabelType:
      case T_SQLValueFunction:
      case T_ScalarArrayOpExpr:
      case T_SubscriptingRef:
        return false;
      default:
        return true;
    }
  };
  return !pg::any_node(expression, needs_more) && !pg::call(contain_volatile_functions, expression);
}

bool is_text(Oid type) { return type == TEXTOID || type == VARCHAROID; }

class Translator {
 public:
  Translator(Scope& scope, const Value* placeholder)
      : scope_(scope), context_(scope.context()), placeholder_(placeholder) {}

  Value translate(const void* expression) const {
    // Well within both the server's stack and the engine's own limit.
    constexpr int kDeepest = 150;
    if (depth_ == kDeepest) refuse("a very deep expression");
    pg::check_stack();
    Translator deeper = *this;
    ++deeper.depth_;
    return deeper.by_kind(pg::as<Node>(expression));
  }

 private:
  Value by_kind(Node* node) {
    if (const auto datum = evaluate(node)) return constant(pg::type_of(node), *datum);
    switch (nodeTag(node)) {
      case T_Var:
        return scope_.variable(pg::as<Var>(node));
      case T_Aggref:
        return scope_.aggregate(pg::as<Aggref>(node));
      case T_GroupingFunc:
        return scope_.grouping(pg::as<GroupingFunc>(node));
      case T_WindowFunc:
        return scope_.window(pg::as<WindowFunc>(node));
      case T_Param:  // the column of an ANY or ALL subquery
      case T_CaseTestExpr:
        if (placeholder_ == nullptr) refuse("a parameter");
        return *placeholder_;
      case T_FuncExpr: {
        if (const List* arguments = bucket_arguments(node)) {
          return time_bucket(context_, arguments, translate(lsecond(arguments)),
                             [&](Node* argument) { return evaluate(argument); });
        }
        const FuncExpr& call = *pg::as<FuncExpr>(node);
        if (pg::is_call_of(node, "lakets", "time_bucket") &&
            call.funcresulttype != TIMESTAMPTZOID) {
          return integer_bucket({context_, call.funcresulttype, InvalidOid, each(call.args)});
        }
        if ((call.funcid == F_CONCAT || call.funcid == F_CONCAT_WS) && !call.funcvariadic) {
          return concatenate_all({context_, TEXTOID, InvalidOid, each(call.args)},
                                 call.funcid == F_CONCAT_WS);
        }
        return function(call.funcid, call.funcresulttype, call.inputcollid, call.args);
      }
      case T_OpExpr: {
        const OpExpr& call = *pg::as<OpExpr>(node);
        return function(pg::call(get_opcode, call.opno), call.opresulttype, call.inputcollid,
                        call.args);
      }
      case T_BoolExpr:
        return logic(*pg::as<BoolExpr>(node));
      case T_NullTest:
        return null_test(*pg::as<NullTest>(node));
      case T_BooleanTest:
        return boolean_test(*pg::as<BooleanTest>(node));
      case T_DistinctExpr:
        return is_distinct(*pg::as<DistinctExpr>(node));
      case T_ScalarArrayOpExpr:
        return over_array(*pg::as<ScalarArrayOpExpr>(node));
      case T_CaseExpr:
        return case_of(*pg::as<CaseExpr>(node));
      case T_CoalesceExpr:
        return coalesce(*pg::as<CoalesceExpr>(node));
      case T_NullIfExpr:
        return null_if(*pg::as<NullIfExpr>(node));
      case T_MinMaxExpr:
        return extreme(*pg::as<MinMaxExpr>(node));
      case T_RelabelType:
        return relabel(*pg::as<RelabelType>(node));
      case T_CoerceViaIO:
        return through_text(*pg::as<CoerceViaIO>(node));
      case T_SubLink:
        return sublink(*pg::as<SubLink>(node));
      case T_SubPlan:
        refuse("a subquery");
      default:
        refuse(fmt("this kind of {} expression", pg::call(format_type_be, pg::type_of(node))));
    }
  }

  std::optional<NullableDatum> evaluate(Node* node) const {
    if (IsA(node, Const)) {
      return NullableDatum{pg::as<Const>(node)->constvalue, pg::as<Const>(node)->constisnull};
    }
    if (!reads_no_row(node)) return std::nullopt;
    return context_.environment.evaluate(pg::as<Expr>(node), is_in_branch_);
  }

  Value branch(const void* expression) const {
    Translator inside = *this;
    inside.is_in_branch_ = true;
    return inside.translate(expression);
  }

  std::vector<Value> each(const List* expressions) {
    std::vector<Value> values;
    for (const Node* expression : pg::items<Node>(expressions))
      values.push_back(translate(expression));
    return values;
  }

  Value function(Oid oid, Oid result_type, Oid collation, const List* arguments) {
    if (oid != F_JSONB_EXTRACT_PATH && oid != F_JSONB_EXTRACT_PATH_TEXT) {
      return call_function(oid, {context_, result_type, collation, each(arguments)});
    }
    std::optional<std::vector<Value>> path = elements_of(pg::nth<Node>(arguments, 1));
    if (!path) return constant(result_type, {.isnull = true});
    path->insert(path->begin(), translate(linitial(arguments)));
    return call_function(oid, {context_, result_type, collation, *path});
  }

  Value logic(const BoolExpr& node) {
    std::vector<Value> operands;
    for (const Node* operand : pg::items<Node>(node.args)) {
      operands.push_back(operands.empty() ? translate(operand) : branch(operand));
    }
    if (node.boolop == NOT_EXPR) return boolean(ir::call("(NOT $0)", sql_of(operands)));
    return node.boolop == AND_EXPR ? all_of(operands) : any_of(operands);
  }

  Value null_test(const NullTest& node) {
    if (node.argisrow) refuse("IS NULL on a row");
    const Value operand = translate(node.arg);
    const bool wants_null = node.nulltesttype == IS_NULL;
    Value result =
        boolean(ir::call(wants_null ? "($0 IS NULL)" : "($0 IS NOT NULL)", {operand.sql}));
    if (operand.origin && !(wants_null && operand.origin->is_null_extended)) {
      result.implies[operand.origin->scan] = {
          wants_null ? Condition::Test::IsNull : Condition::Test::IsNotNull,
          operand.origin->column};
    }
    return result;
  }

  Value boolean_test(const BooleanTest& node) {
    // In the order of BoolTestType.
    constexpr std::array kPatterns{"coalesce($0, false)",
                                   "(NOT coalesce($0, false))",
                                   "(NOT coalesce($0, true))",
                                   "coalesce($0, true)",
                                   "($0 IS NULL)",
                                   "($0 IS NOT NULL)"};
    return boolean(ir::call(kPatterns[node.booltesttype], {translate(node.arg).sql}));
  }

  Value is_distinct(const DistinctExpr& node) {
    std::vector<Value> operands = each(node.args);
    make_comparable(context_, require_comparison(node.opno), node.inputcollid, operands);
    return boolean(differs("IS DISTINCT FROM", operands[0].sql, operands[1].sql));
  }

  // Nothing for a NULL array.
  std::optional<std::vector<Value>> elements_of(Node* array) {
    const auto datum = evaluate(array);
    if (!datum) {
      if (!IsA(array, ArrayExpr) || pg::as<ArrayExpr>(array)->multidims) refuse("an array operand");
      return each(pg::as<ArrayExpr>(array)->elements);
    }
    if (datum->isnull) return std::nullopt;
    ArrayType* flat = pg::call([&] { return DatumGetArrayTypeP(datum->value); });
    constexpr int kMostElements = 50'000;  // each takes a kilobyte here
    if (pg::call(ArrayGetNItems, ARR_NDIM(flat), ARR_DIMS(flat)) > kMostElements)
      refuse("a list of over 50,000 values");
    ArrayIterator iterator = pg::call(array_create_iterator, flat, 0, nullptr);
    std::vector<Value> elements;
    for (NullableDatum next{}; pg::call(array_iterate, iterator, &next.value, &next.isnull);) {
      elements.push_back(constant(ARR_ELEMTYPE(flat), next));
    }
    return elements;
  }

  Value over_array(const ScalarArrayOpExpr& node) {
    const Value left = translate(linitial(node.args));
    std::optional<std::vector<Value>> elements = elements_of(pg::nth<Node>(node.args, 1));
    if (!elements) return constant(BOOLOID, {.isnull = true});
    const Oid function = pg::call(get_opcode, node.opno);
    std::vector<Value> tests;
    for (const Value& element : *elements) {
      tests.push_back(
          call_function(function, {context_, BOOLOID, node.inputcollid, {left, element}}));
    }
    Value result = node.useOr ? any_of(tests) : all_of(tests);

    const auto comparison = comparison_of(node.opno);
    if (!tests.empty() && comparison == (node.useOr ? Comparison::Equal : Comparison::NotEqual)) {
      elements->insert(elements->begin(), left);
      make_comparable(context_, Comparison::Equal, node.inputcollid, *elements);
      const std::vector<ir::Expr> sql = sql_of(*elements);
      result.sql = ir::call(node.useOr ? "($0 IN $1)" : "($0 NOT IN $1)",
                            {sql.front(), ir::call("($*)", {sql.begin() + 1, sql.end()})});
      if (node.useOr && context_.is_in_filter && is_short_list_of_texts(*elements)) {
        // The engine skips row groups by IN, but only a function is tested once per dictionary
        // entry.
        const ir::Expr list = ir::call("[$*]", {sql.begin() + 1, sql.end()});
        result.sql = ir::call("(list_contains($0, $1) AND $2)", {list, sql.front(), result.sql});
      }
    }
    return result;
  }

  // The first result whose condition holds; the last has none.
  Value choose(const std::vector<ir::Expr>& conditions, std::span<Value> results) {
    Value chosen = unify(context_, results);
    const auto pick = [&](const auto& part) {
      std::string pattern = "(CASE";
      std::vector<ir::Expr> arguments;
      for (size_t i = 0; i < conditions.size(); ++i) {
        pattern += fmt(" WHEN ${} THEN ${}", 2 * i, (2 * i) + 1);
        arguments.insert(arguments.end(), {conditions[i], std::invoke(part, results[i])});
      }
      arguments.push_back(std::invoke(part, results.back()));
      if (conditions.empty()) return arguments.back();
      return ir::call(fmt("{} ELSE ${} END)", pattern, 2 * conditions.size()), arguments);
    };
    chosen.sql = pick(&Value::sql);
    if (std::ranges::any_of(results,
                            [](const Value& each) { return each.shown_scale != nullptr; })) {
      chosen.shown_scale = pick(shown_scale_of);
    }
    return chosen;
  }

  Value case_of(const CaseExpr& node) {
    Translator inside = *this;
    std::optional<Value> subject;
    if (node.arg != nullptr) inside.placeholder_ = &subject.emplace(translate(node.arg));
    std::vector<ir::Expr> conditions;
    std::vector<Value> results;
    for (const CaseWhen* when : pg::items<CaseWhen>(node.args)) {
      conditions.push_back(inside.translate(when->expr).sql);
      results.push_back(branch(when->result));
      inside.is_in_branch_ = true;
    }
    results.push_back(branch(node.defresult));
    return choose(conditions, results);
  }

  Value coalesce(const CoalesceExpr& node) {
    std::vector<ir::Expr> conditions;
    std::vector<Value> results;
    for (const Node* argument : pg::items<Node>(node.args)) {
      if (!results.empty())
        conditions.push_back(ir::call("($0 IS NOT NULL)", {results.back().sql}));
      results.push_back(results.empty() ? translate(argument) : branch(argument));
    }
    Value result = choose(conditions, results);
    result.sql = ir::call("coalesce($*)", sql_of(results));
    return result;
  }

  Value null_if(const NullIfExpr& node) {
    const std::vector<Value> operands = each(node.args);
    const Value is_equal = compare(context_, require_comparison(node.opno), node.inputcollid,
                                   operands[0], operands[1]);
    return operands[0].with(
        ir::call("(CASE WHEN $0 THEN NULL ELSE $1 END)", {is_equal.sql, operands[0].sql}));
  }

  Value extreme(const MinMaxExpr& node) {
    const Oid less = pg::call(lookup_type_cache, node.minmaxtype, TYPECACHE_LT_OPR)->lt_opr;
    std::vector<Value> operands = each(node.args);
    make_comparable(context_, require_comparison(less), node.inputcollid, operands);
    Value result = unify(context_, operands);
    result.sql = ir::call(node.op == IS_GREATEST ? "greatest($*)" : "least($*)", sql_of(operands));
    if (std::ranges::none_of(operands, has_variants)) return result;

    // Of equal operands PostgreSQL keeps the first.
    std::vector<ir::Expr> conditions;
    for (const Value& operand : operands)
      conditions.push_back(ir::call("($0 = $1)", {operand.sql, result.sql}));
    conditions.pop_back();
    return choose(conditions, operands);
  }

  Value relabel(const RelabelType& node) {
    Value operand = translate(node.arg);
    const Oid from = operand.codec.shape.type;
    const Oid to = pg::call(getBaseType, node.resulttype);
    if (from != to && to != ANYENUMOID && !(is_text(from) && is_text(to))) refuse_cast(operand, to);
    return operand;
  }

  Value through_text(const CoerceViaIO& node) {
    const Value operand = translate(node.arg);
    if (is_text(node.resulttype)) return computed(node.resulttype, print_value(context_, operand));
    if (!is_text(operand.codec.shape.type)) refuse_cast(operand, node.resulttype);
    return parse_text(context_, operand, node.resulttype);
  }

  Value sublink(const SubLink& node) {
    const SubLinkType kind = node.subLinkType;
    if (kind != EXISTS_SUBLINK && kind != EXPR_SUBLINK && kind != ANY_SUBLINK &&
        kind != ALL_SUBLINK) {
      refuse("this kind of subquery");
    }
    context_.work.insert(Work::Subquery);
    const std::unique_ptr<Subselect> subselect = scope_.subselect(pg::as<Query>(node.subselect));
    if (kind == EXISTS_SUBLINK) {
      return boolean(ir::call("(EXISTS $0)", {ir::subquery(subselect->select())}));
    }

    const int alias = context_.new_alias();
    const Value column = subselect->column(1, alias);
    const auto query_of = [&](const ir::Expr& output) {
      const ir::SelectPtr select = select_from(subselect->select(), alias);
      select->add_output(output);
      return ir::subquery(select);
    };
    if (kind == EXPR_SUBLINK) {
      context_.can_fail = true;  // on a second row
      Value result = column.with(query_of(column.sql));
      if (column.shown_scale) {
        // The query runs a second time, and must come to the same row.
        if (picks_rows(node.subselect))
          refuse("a subquery that picks among numerics of different scales");
        result.shown_scale = query_of(column.shown_scale);
      }
      return result;
    }

    if (!IsA(node.testexpr, OpExpr)) refuse("a comparison of rows with a subquery");
    const OpExpr& test = *pg::as<OpExpr>(node.testexpr);
    const Comparison comparison = require_comparison(test.opno);
    // Folding can have swapped the operands.
    const auto reads_column = [](Node* part, int depth) {
      return depth == 0 && IsA(part, Param) && pg::as<Param>(part)->paramkind == PARAM_SUBLINK;
    };
    if (!pg::any_node(lsecond(test.args), reads_column)) refuse("this comparison with a subquery");
    std::array operands{translate(linitial(test.args)),
                        Translator(scope_, &column).translate(lsecond(test.args))};
    make_comparable(context_, comparison, test.inputcollid, operands);
    return boolean(
        ir::call(fmt("($0 {} {} $1)", symbol_of(comparison), kind == ANY_SUBLINK ? "ANY" : "ALL"),
                 {operands[0].sql, query_of(operands[1].sql)}));
  }

  Scope& scope_;
  Context& context_;
  const Value* placeholder_;
  bool is_in_branch_ = false;
  int depth_ = 0;
};

}  // namespace

Value translate_expression(Scope& scope, const void* expression, const Value* placeholder) {
  pg::check_for_interrupts();
  return Translator(scope, placeholder)
      .translate(pg::call(eval_const_expressions, nullptr, pg::as<Node>(expression)));
}

Value pass_through(ir::Select& select, int alias, const Value& value) {
  Value outside = value.with(ir::column(alias, select.add_output(value.sql)));
  if (value.shown_scale)
    outside.shown_scale = ir::column(alias, select.add_output(value.shown_scale));
  outside.origin = value.origin;
  return outside;
}

ir::SelectPtr select_from(ir::SelectPtr source, int alias) {
  return std::make_shared<ir::Select>(
      ir::Select{.from = {std::make_shared<ir::Source>(alias, std::move(source))}});
}

}  // namespace tarn::translate
