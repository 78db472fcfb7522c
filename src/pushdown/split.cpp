#include "pushdown/split.h"

extern "C" {
#include <optimizer/tlist.h>
#include <rewrite/rewriteManip.h>
}

#include "pushdown/joins.h"
#include "pushdown/query_trees.h"
#include "sqlgen/effort.h"
#include "translate/collations.h"
#include "translate/tables.h"

namespace tarn::pushdown {
namespace {

using translate::is_grouped;
using translate::Stage;
using translate::Work;

constexpr int kInnerIndex = 1;  // in the outer range table
constexpr int kGroupIndex = 2;

FromExpr* from_first_entry(Node* condition) {
  RangeTblRef* reference = reference_to(kInnerIndex);
  return pg::call([&] { return makeFromExpr(list_make1(reference), condition); });
}

Node* bigint(int64_t value) {
  return pg::as<Node>(pg::call(makeConst, INT8OID, -1, InvalidOid, sizeof(int64),
                               Int64GetDatum(value), false, true));
}

Node* call_of(Oid function, Oid type, std::initializer_list<Node*> arguments) {
  List* list = NIL;
  for (Node* argument : arguments) pg::append(list, argument);
  return pg::as<Node>(
      pg::call(makeFuncExpr, function, type, list, InvalidOid, InvalidOid, COERCE_EXPLICIT_CALL));
}

// LIMIT plus OFFSET, if both are constants and the engine can thin out rows by their sum.
std::optional<int64_t> few_rows_wanted(const Query& query) {
  constexpr int64_t kFew = 500;  // of the 2,048 that it sees at a time
  if (query.limitCount == nullptr) return std::nullopt;
  int64_t rows = 0;
  for (Node* count : {query.limitCount, query.limitOffset}) {
    if (count == nullptr) continue;
    const auto* folded = pg::as<Const>(pg::call(eval_const_expressions, nullptr, count));
    if (!IsA(folded, Const) || folded->constisnull) return std::nullopt;
    const int64_t number = DatumGetInt64(folded->constvalue);
    if (number < 0 || number > kFew - rows) return std::nullopt;
    rows += number;
  }
  return rows;
}

bool sorts_by_language(const Query& query) {
  return std::ranges::any_of(pg::items<SortGroupClause>(query.sortClause), [&](auto* clause) {
    const Oid collation =
        pg::call([&] { return exprCollation(get_sortgroupclause_expr(clause, query.targetList)); });
    return collation != InvalidOid && !translate::has_byte_order(collation);
  });
}

// Such a query can run without the engine, and then mostly finds its groups in order already.
bool sorts_groups_of_one_table_by_their_keys(const Query& query) {
  const auto is_group_key = [&](const SortGroupClause* clause) {
    return pg::call(get_sortgroupref_clause_noerr, clause->tleSortGroupRef, query.groupClause) !=
           nullptr;
  };
  const List* from = query.jointree->fromlist;
  return list_length(from) == 1 && IsA(linitial(from), RangeTblRef) &&
         rt_fetch(linitial_node(RangeTblRef, from)->rtindex, query.rtable)->rtekind ==
             RTE_RELATION &&
         query.sortClause != NIL && query.groupingSets == NIL && !query.hasWindowFuncs &&
         query.distinctClause == NIL &&
         std::ranges::all_of(pg::items<SortGroupClause>(query.sortClause), is_group_key) &&
         !sorts_by_language(query);
}

// What is still offered to the engine. Each refusal takes something back.
struct Offer {
  std::set<const Node*> kept_conjuncts;
  bool grouping = true;
  bool windows = true;
  bool distinct = true;
  bool order = true;
  bool subqueries = true;  // those in the select list
};

class Splitter {
 public:
  Splitter(const Query* query, const Offer& offer)
      : query_(*query), offer_(offer), inner_(shallow_copy(query)), outer_(shallow_copy(query)) {
    inner_->targetList = inner_->windowClause = NIL;
    inner_->hasWindowFuncs = inner_->hasTargetSRFs = false;
    inner_->jointree =
        change_filters(query->jointree, [&](Node* filter) { return divide(filter); });
    assign_grouping();
    assign_rest();
    build_outer();
  }

  [[nodiscard]] Query* inner() const { return inner_; }
  [[nodiscard]] Query* outer() const { return outer_; }

 private:
  // Returns the conjuncts for the engine, and keeps the others for the outer query.
  Node* divide(Node* condition) {
    std::vector<Node*> offered;
    for (Node* conjunct : pg::conjuncts(condition)) {
      (offer_.kept_conjuncts.contains(conjunct) ? kept_ : offered).push_back(conjunct);
    }
    return pg::conjunction(offered);
  }

  void assign_grouping() {
    pushes_grouping_ = is_grouped(query_) && offer_.grouping && kept_.empty();
    if (pushes_grouping_) {
      inner_->hasAggs = true;
      inner_->havingQual = divide(query_.havingQual);
      outer_->hasAggs = outer_->hasGroupRTE = false;
      outer_->groupClause = outer_->groupingSets = NIL;
      outer_->havingQual = nullptr;
      push_whole(query_.groupClause);
      return;
    }
    inner_->hasAggs = inner_->hasGroupRTE = false;
    inner_->groupClause = inner_->groupingSets = NIL;
    inner_->havingQual = nullptr;
    inner_->rtable = NIL;
    for (RangeTblEntry* entry : pg::items<RangeTblEntry>(query_.rtable)) {
      if (entry->rtekind == RTE_GROUP) group_entry_ = std::exchange(entry, new_entry(RTE_RESULT));
      pg::append(inner_->rtable, entry);
    }
  }

  // Windows, DISTINCT, ORDER BY and LIMIT can go to the engine only if all that precedes them does.
  void assign_rest() {
    bool is_unbroken = kept_.empty() && pushes_grouping_ == is_grouped(query_);
    if (query_.hasWindowFuncs) {
      is_unbroken = is_unbroken && offer_.windows;
      if (is_unbroken) assign_windows();
    }
    is_unbroken = is_unbroken && !query_.hasTargetSRFs;
    const bool has_volatile = pg::call(contain_volatile_functions, pg::as<Node>(query_.targetList));
    if (query_.hasDistinctOn) is_unbroken = is_unbroken && offer_.distinct && !has_volatile;
    for (TargetEntry* entry : pg::items<TargetEntry>(query_.targetList)) {
      if (is_unbroken && offer_.subqueries && translate::reads_lake_table(entry))
        whole_.insert(entry);
    }

    if (is_unbroken && offer_.distinct) {
      push_whole(std::exchange(outer_->distinctClause, NIL));
      outer_->hasDistinctOn = false;
    } else {
      inner_->hasDistinctOn = false;
      is_unbroken &= std::exchange(inner_->distinctClause, NIL) == NIL;
    }
    assign_order(is_unbroken && offer_.order && !has_volatile);
  }

  void assign_windows() {
    pushes_windows_ = inner_->hasWindowFuncs = std::exchange(outer_->hasWindowFuncs, false);
    inner_->windowClause = std::exchange(outer_->windowClause, NIL);
    for (const WindowClause* window : pg::items<WindowClause>(inner_->windowClause)) {
      push_whole(window->partitionClause);
      push_whole(window->orderClause);
    }
  }

  void assign_order(bool is_offered) {
    const bool has_ties = query_.limitOption == LIMIT_OPTION_WITH_TIES;
    const std::optional<int64_t> few = is_offered ? few_rows_wanted(query_) : std::nullopt;
    if (few && (has_ties || sorts_by_language(query_))) {
      // The engine only drops most of the rows that cannot be among the first.
      inner_->limitCount = bigint(*few);
      inner_->limitOffset = nullptr;
      inner_->limitOption = LIMIT_OPTION_WITH_TIES;
    } else if (is_offered && !has_ties &&
               (!pushes_grouping_ || query_.limitCount != nullptr ||
                sorts_groups_of_one_table_by_their_keys(query_))) {
      // For other groups without a limit, sorting in the engine would save little.
      outer_->limitCount = outer_->limitOffset = nullptr;
    } else {
      if (!inner_->hasDistinctOn) inner_->sortClause = NIL;  // else it chooses the rows
      inner_->limitCount = inner_->limitOffset = nullptr;
      inner_->limitOption = LIMIT_OPTION_COUNT;
    }
    push_whole(inner_->sortClause);
  }

  void push_whole(const List* clauses) {
    for (auto* clause : pg::items<SortGroupClause>(clauses)) {
      whole_.insert(pg::call(get_sortgroupclause_tle, clause, query_.targetList));
    }
  }

  void build_outer() {
    outer_->rtable = outer_->rteperminfos = outer_->targetList = NIL;
    pg::append(outer_->rtable, inner_entry_);

    for (TargetEntry* entry : pg::items<TargetEntry>(query_.targetList)) {
      TargetEntry* moved = shallow_copy(entry);
      moved->expr = pg::as<Expr>(whole_.contains(entry)
                                     ? output(entry->expr, entry->resname, entry->ressortgroupref)
                                     : move_out(entry->expr));
      pg::append(outer_->targetList, moved);
    }
    outer_->havingQual = move_out(outer_->havingQual);
    if (group_entry_ != nullptr) {
      RangeTblEntry* moved = shallow_copy(group_entry_);
      moved->groupexprs = pg::as<List>(move_out(group_entry_->groupexprs));
      pg::append(outer_->rtable, moved);
    }
    Node* condition = move_out(pg::conjunction(kept_));
    outer_->jointree = from_first_entry(condition);

    outer_->cteList = NIL;
    if (reads_with_query(outer_)) outer_->cteList = query_.cteList;
  }

  // The expression as the outer query computes it, from outputs of the inner one.
  Node* move_out(const void* expression) {
    return pg::rewrite(expression, [&](Node* node, int depth) -> Node* {
      if (IsA(node, Var) && std::cmp_equal(pg::as<Var>(node)->varlevelsup, depth)) {
        Var* variable = pg::copy(pg::as<Var>(node));
        if (rt_fetch(variable->varno, query_.rtable) != group_entry_) return lift(node, depth);
        variable->varno = variable->varnosyn = kGroupIndex;
        if (variable->varnullingrels != nullptr) {
          variable->varnullingrels = pg::call(bms_make_singleton, kGroupIndex);
        }
        return pg::as<Node>(variable);
      }
      if (pushes_windows_ && depth == 0 && IsA(node, WindowFunc)) return lift(node, depth);
      if (!pushes_grouping_) return nullptr;
      if (IsA(node, Aggref) && std::cmp_equal(pg::as<Aggref>(node)->agglevelsup, depth)) {
        return lift_aggregate(*pg::as<Aggref>(node), depth);
      }
      if (IsA(node, GroupingFunc) &&
          std::cmp_equal(pg::as<GroupingFunc>(node)->agglevelsup, depth)) {
        return lift(node, depth);
      }
      return nullptr;
    });
  }

  // An exact average travels as a sum and a count. PostgreSQL divides them just as avg() does, with
  // no limit on the digits.
  Node* lift_aggregate(const Aggref& call, int depth) {
    static const std::map<Oid, std::pair<Oid, Oid>> kSums{
        {F_AVG_INT2, {F_SUM_INT2, INT8OID}},
        {F_AVG_INT4, {F_SUM_INT4, INT8OID}},
        {F_AVG_INT8, {F_SUM_INT8, NUMERICOID}},
        {F_AVG_NUMERIC, {F_SUM_NUMERIC, NUMERICOID}},
        {F_AVG_INTERVAL, {F_SUM_INTERVAL, INTERVALOID}}};
    const auto sum = kSums.find(call.aggfnoid);
    if (sum == kSums.end()) return lift(&call, depth);
    const auto part = [&](Oid function, Oid type) {
      Aggref other = call;
      other.aggfnoid = function;
      other.aggtype = type;
      return lift(&other, depth);
    };
    const auto [sum_function, sum_type] = sum->second;
    Node* total = part(sum_function, sum_type);
    Node* count = part(F_COUNT_ANY, INT8OID);
    if (sum_type == INTERVALOID) {
      return call_of(F_INTERVAL_DIV, INTERVALOID,
                     {total, call_of(F_FLOAT8_INT8, FLOAT8OID, {count})});
    }
    if (sum_type == INT8OID) total = call_of(F_NUMERIC_INT8, NUMERICOID, {total});
    return call_of(F_NUMERIC_DIV, NUMERICOID,
                   {total, call_of(F_NUMERIC_INT8, NUMERICOID, {count})});
  }

  // Makes a column or aggregate that is used `depth` subqueries down an output of the inner query.
  Node* lift(const void* node, int depth) {
    Node* own = pg::copy(pg::as<Node>(node));
    if (depth > 0) pg::call(IncrementVarSublevelsUp, own, -depth, depth);
    const char* name = nullptr;
    if (IsA(own, Var)) {
      name = name_of(query_, *pg::as<Var>(own));
    } else if (IsA(own, Aggref)) {
      name = pg::call(get_func_name, pg::as<Aggref>(own)->aggfnoid);
    } else if (IsA(own, WindowFunc)) {
      name = pg::call(get_func_name, pg::as<WindowFunc>(own)->winfnoid);
    }
    Node* reference = output(pg::as<Expr>(own), name, 0);
    pg::as<Var>(reference)->varlevelsup = depth;
    return reference;
  }

  Node* output(Expr* expression, const char* name, Index sort_group) {
    return pg::as<Node>(
        add_output(inner_, inner_entry_, kInnerIndex, expression, name, sort_group));
  }

  const Query& query_;
  const Offer& offer_;
  Query* inner_;
  Query* outer_;
  std::vector<Node*> kept_;
  std::set<const TargetEntry*> whole_;  // computed by the engine, not just their columns
  bool pushes_grouping_ = false;
  bool pushes_windows_ = false;
  RangeTblEntry* group_entry_ = nullptr;  // if the outer query groups
  RangeTblEntry* inner_entry_ = new_entry(RTE_SUBQUERY);
};

bool is_worth_wrapping(const Query& set_operation) {
  // The operands of a UNION ALL are as well pushed one by one.
  const auto* top = pg::as<SetOperationStmt>(set_operation.setOperations);
  if ((top->op == SETOP_UNION && top->all) || set_operation.hasSubLinks) return false;
  // Where they differ in a column's typmod, the one that clients are told depends on the plan.
  for (const RangeTblEntry* operand : pg::items<RangeTblEntry>(set_operation.rtable)) {
    for (int i = 0; operand->subquery != nullptr && i < list_length(top->colTypmods); ++i) {
      const Expr* column = pg::nth<TargetEntry>(operand->subquery->targetList, i)->expr;
      if (pg::call(exprTypmod, pg::as<Node>(column)) != list_nth_int(top->colTypmods, i))
        return false;
    }
  }
  return true;
}

// `A UNION B ORDER BY …` as `SELECT * FROM (A UNION B) ORDER BY …`.
const Query* select_from_set_operation(const Query* query) {
  Query* operation = shallow_copy(query);
  operation->sortClause = NIL;
  operation->limitCount = operation->limitOffset = nullptr;
  operation->limitOption = LIMIT_OPTION_COUNT;
  RangeTblEntry* entry = new_entry(RTE_SUBQUERY);
  entry->subquery = operation;

  Query* select = shallow_copy(query);
  select->setOperations = nullptr;
  select->cteList = select->rtable = select->targetList = NIL;
  pg::append(select->rtable, entry);
  select->jointree = from_first_entry(nullptr);
  for (TargetEntry* column : pg::items<TargetEntry>(query->targetList)) {
    TargetEntry* selected = shallow_copy(column);
    selected->expr = &pg::call(makeVarFromTargetEntry, kInnerIndex, column)->xpr;
    pg::append(select->targetList, selected);
    pg::append(entry->eref->colnames, pg::call(makeString, column->resname));
  }
  return select;
}

// False when nothing is left to take back.
bool take_back(Offer& offer, const Query& query, const translate::Refusal& refusal) {
  switch (refusal.stage) {
    case Stage::From:
    case Stage::Where:
      if (!can_follow_joins(query, refusal.clause, offer.kept_conjuncts)) return false;
      [[fallthrough]];
    case Stage::Having:
      return offer.kept_conjuncts.insert(refusal.clause).second;
    case Stage::Order:
      return std::exchange(offer.order, false);
    case Stage::Grouping:
    case Stage::Output:
      return std::exchange(offer.subqueries, false) || std::exchange(offer.distinct, false) ||
             std::exchange(offer.windows, false) || std::exchange(offer.grouping, false);
  }
  std::unreachable();
}

bool is_worth_pushing(const translate::TranslatedQuery& query) {
  const auto is_beyond_a_scan = [](Work work) {
    return work != Work::Filter && work != Work::Limit;
  };
  return !std::ranges::all_of(query.scans, &translate::Scan::is_supplied) &&
         std::ranges::any_of(query.work, is_beyond_a_scan);
}

}  // namespace

std::optional<Split> split_query(Query* original, const translate::Environment& environment,
                                 std::vector<std::string>& reasons) {
  const auto note = [&](const std::string& reason) {
    if (!std::ranges::contains(reasons, reason)) reasons.push_back(reason);
  };
  const Query* query = original;
  if (query->setOperations != nullptr) {
    if (!is_worth_wrapping(*query)) return std::nullopt;
    query = select_from_set_operation(query);
  }

  for (Offer offer;;) {
    const Splitter parts(query, offer);
    try {
      if (list_length(parts.inner()->targetList) > MaxHeapAttributeNumber) return std::nullopt;
      // Both halves would run the WITH query.
      if (translate::picks_rows(parts.outer()->cteList)) return std::nullopt;
      translate::TranslatedQuery inner = translate::translate_query(parts.inner(), environment);
      if (!is_worth_pushing(inner)) return std::nullopt;
      if (!sqlgen::is_quick_to_plan(*inner.select)) {
        note("a very large query");
        return std::nullopt;
      }
      return Split{parts.inner(), pg::copy(parts.outer()), std::move(inner.scans), inner.work,
                   inner.is_sorted};
    } catch (const translate::Refusal& refusal) {
      note(refusal.reason);
      // Each try translates the whole query again.
      constexpr size_t kMostKeptConjuncts = 50;
      if (offer.kept_conjuncts.size() == kMostKeptConjuncts) return std::nullopt;
      if (take_back(offer, *query, refusal)) continue;
      if (refusal.stage <= Stage::Where && query == original)
        isolate_joins(original, refusal.clause);
      return std::nullopt;
    }
  }
}

void fence(Query* query) {
  if (query->limitCount != nullptr || query->limitOffset != nullptr) return;
  query->limitOffset = bigint(0);
}

}  // namespace tarn::pushdown
