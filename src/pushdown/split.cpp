#include "pushdown/split.h"

extern "C" {
#include <optimizer/tlist.h>
#include <rewrite/rewriteManip.h>
}

#include "pg/nodes.h"
#include "translate/tables.h"

namespace tarn::pushdown {
namespace {

using translate::Stage;
using translate::Work;

constexpr int kInnerIndex = 1;  // in the outer range table
constexpr int kGroupIndex = 2;

template <typename T>
T* shallow_copy(const T* node) {
  return &(*static_cast<T*>(pg::call(palloc, sizeof(T))) = *node);
}

RangeTblEntry* new_entry(RTEKind kind) {
  return pg::call([&] {
    RangeTblEntry* entry = makeNode(RangeTblEntry);
    entry->rtekind = kind;
    entry->eref = makeAlias("lake", NIL);
    entry->inFromCl = true;
    return entry;
  });
}

FromExpr* from_first_entry(Node* condition) {
  return pg::call([&] {
    RangeTblRef* reference = makeNode(RangeTblRef);
    reference->rtindex = kInnerIndex;
    return makeFromExpr(list_make1(reference), condition);
  });
}

bool is_grouped(const Query& query) {
  return query.hasAggs || query.groupClause != NIL || query.groupingSets != NIL ||
         query.havingQual != nullptr;
}

// What is still offered to the engine. Each refusal takes something back.
struct Offer {
  std::set<const Node*> kept_conjuncts;
  bool grouping = true;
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
    inner_->jointree = shallow_copy(query->jointree);
    inner_->jointree->quals = divide(query->jointree->quals);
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
    pushes_grouping_ =
        is_grouped(query_) && offer_.grouping && kept_.empty() && query_.groupingSets == NIL;
    if (pushes_grouping_) {
      inner_->hasAggs = true;
      inner_->havingQual = divide(query_.havingQual);
      outer_->hasAggs = outer_->hasGroupRTE = false;
      outer_->groupClause = NIL;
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

  // DISTINCT, ORDER BY and LIMIT can go to the engine only if all that precedes them does.
  void assign_rest() {
    bool is_unbroken = kept_.empty() && pushes_grouping_ == is_grouped(query_) &&
                       !query_.hasWindowFuncs && !query_.hasTargetSRFs && !query_.hasDistinctOn;
    for (TargetEntry* entry : pg::items<TargetEntry>(query_.targetList)) {
      if (is_unbroken && offer_.subqueries && translate::reads_lake_table(entry))
        whole_.insert(entry);
    }

    if (is_unbroken && offer_.distinct) {
      push_whole(std::exchange(outer_->distinctClause, NIL));
    } else {
      inner_->hasDistinctOn = false;
      is_unbroken &= std::exchange(inner_->distinctClause, NIL) == NIL;
    }

    // Without a limit, sorting groups in the engine would save little.
    if (is_unbroken && offer_.order && (!pushes_grouping_ || query_.limitCount != nullptr) &&
        query_.limitOption != LIMIT_OPTION_WITH_TIES &&
        !pg::call(contain_volatile_functions, pg::as<Node>(query_.targetList))) {
      push_whole(query_.sortClause);
      outer_->limitCount = outer_->limitOffset = nullptr;
    } else {
      inner_->sortClause = NIL;
      inner_->limitCount = inner_->limitOffset = nullptr;
      inner_->limitOption = LIMIT_OPTION_COUNT;
    }
  }

  void push_whole(const List* clauses) {
    for (auto* clause : pg::items<SortGroupClause>(clauses)) {
      whole_.insert(pg::call(get_sortgroupclause_tle, clause, query_.targetList));
    }
  }

  void build_outer() {
    RangeTblEntry* inner_entry = new_entry(RTE_SUBQUERY);
    column_names_ = &inner_entry->eref->colnames;
    outer_->rtable = outer_->rteperminfos = outer_->targetList = NIL;
    pg::append(outer_->rtable, inner_entry);

    for (TargetEntry* entry : pg::items<TargetEntry>(query_.targetList)) {
      TargetEntry* moved = shallow_copy(entry);
      moved->expr = pg::as<Expr>(
          whole_.contains(entry) ? add_output(entry->expr, entry->resname, entry->ressortgroupref)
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
    const bool reads_with_query = pg::any_node(outer_, [](Node* node, int depth) {
      const auto* entry = pg::as<RangeTblEntry>(node);
      return IsA(node, RangeTblEntry) && entry->rtekind == RTE_CTE &&
             std::cmp_equal(entry->ctelevelsup, depth);
    });
    if (reads_with_query) outer_->cteList = query_.cteList;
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
        {F_AVG_NUMERIC, {F_SUM_NUMERIC, NUMERICOID}}};
    const auto sum = kSums.find(call.aggfnoid);
    if (sum == kSums.end()) return lift(&call, depth);
    const auto numeric_function = [](Oid function, List* arguments) {
      return pg::as<Node>(makeFuncExpr(function, NUMERICOID, arguments, InvalidOid, InvalidOid,
                                       COERCE_EXPLICIT_CALL));
    };
    const auto part = [&](Oid function, Oid type) {
      Aggref other = call;
      other.aggfnoid = function;
      other.aggtype = type;
      Node* output = lift(&other, depth);
      if (type == NUMERICOID) return output;
      return pg::call([&] { return numeric_function(F_NUMERIC_INT8, list_make1(output)); });
    };
    Node* total = part(sum->second.first, sum->second.second);
    Node* count = part(F_COUNT_ANY, INT8OID);
    return pg::call([&] { return numeric_function(F_NUMERIC_DIV, list_make2(total, count)); });
  }

  // Makes a column or aggregate that is used `depth` subqueries down an output of the inner query.
  Node* lift(const void* node, int depth) {
    Node* own = pg::copy(pg::as<Node>(node));
    if (depth > 0) pg::call(IncrementVarSublevelsUp, own, -depth, depth);
    const char* name = nullptr;
    if (IsA(own, Var) && pg::as<Var>(own)->varattno > 0) {
      const RangeTblEntry* entry = rt_fetch(pg::as<Var>(own)->varno, query_.rtable);
      name = strVal(list_nth(entry->eref->colnames, pg::as<Var>(own)->varattno - 1));
    } else if (IsA(own, Aggref)) {
      name = pg::call(get_func_name, pg::as<Aggref>(own)->aggfnoid);
    }
    Node* reference = add_output(pg::as<Expr>(own), name, 0);
    pg::as<Var>(reference)->varlevelsup = depth;
    return reference;
  }

  Node* add_output(Expr* expression, const char* name, Index sort_group) {
    return pg::call([&] {
      TargetEntry* entry = sort_group == 0 ? tlist_member(expression, inner_->targetList) : nullptr;
      if (entry == nullptr) {
        char* label = pstrdup(name != nullptr ? name : "value");
        const auto number = static_cast<AttrNumber>(list_length(inner_->targetList) + 1);
        entry = makeTargetEntry(expression, number, label, false);
        entry->ressortgroupref = sort_group;
        inner_->targetList = lappend(inner_->targetList, entry);
        *column_names_ = lappend(*column_names_, makeString(label));
      }
      return pg::as<Node>(makeVarFromTargetEntry(kInnerIndex, entry));
    });
  }

  const Query& query_;
  const Offer& offer_;
  Query* inner_;
  Query* outer_;
  std::vector<Node*> kept_;
  std::set<const TargetEntry*> whole_;  // computed by the engine, not just their columns
  bool pushes_grouping_ = false;
  RangeTblEntry* group_entry_ = nullptr;  // if the outer query groups
  List** column_names_ = nullptr;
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

// Without a condition that joins two of its tables, the engine would return their cross product.
bool may_join_tables(const Query& query, const Node* conjunct) {
  std::set<int> tables;
  static_cast<void>(pg::any_node(conjunct, [&](Node* node, int depth) {
    if (IsA(node, Var) && std::cmp_equal(pg::as<Var>(node)->varlevelsup, depth)) {
      tables.insert(pg::as<Var>(node)->varno);
    }
    return false;
  }));
  return tables.size() > 1 && (list_length(query.jointree->fromlist) > 1 ||
                               pg::any_node(query.jointree, [](Node* node, int depth) {
                                 return depth == 0 && IsA(node, JoinExpr) &&
                                        pg::as<JoinExpr>(node)->quals == nullptr;
                               }));
}

// False when nothing is left to take back.
bool take_back(Offer& offer, const Query& query, const translate::Refusal& refusal) {
  switch (refusal.stage) {
    case Stage::From:
      return false;
    case Stage::Where:
      if (may_join_tables(query, refusal.clause)) return false;
      [[fallthrough]];
    case Stage::Having:
      return offer.kept_conjuncts.insert(refusal.clause).second;
    case Stage::Order:
      return std::exchange(offer.order, false);
    case Stage::Grouping:
    case Stage::Output:
      return std::exchange(offer.subqueries, false) || std::exchange(offer.distinct, false) ||
             std::exchange(offer.grouping, false);
  }
  std::unreachable();
}

bool is_worth_pushing(const translate::TranslatedQuery& query) {
  const auto is_lake = [](const translate::Scan& scan) {
    return translate::has_lake_leaf(*scan.entry());
  };
  const auto is_beyond_a_scan = [](Work work) {
    return work != Work::Filter && work != Work::Limit;
  };
  return std::ranges::any_of(query.scans, is_lake) &&
         std::ranges::any_of(query.work, is_beyond_a_scan);
}

}  // namespace

std::optional<Split> split_query(const Query* query, const translate::Environment& environment,
                                 std::vector<std::string>& reasons) {
  const auto note = [&](const std::string& reason) {
    if (!std::ranges::contains(reasons, reason)) reasons.push_back(reason);
  };
  if (query->setOperations != nullptr) {
    if (!is_worth_wrapping(*query)) return std::nullopt;
    query = select_from_set_operation(query);
  }
  if (query->hasWindowFuncs) note("window functions");
  if (query->groupingSets != NIL) note("grouping sets");
  if (query->hasDistinctOn) note("DISTINCT ON");

  for (Offer offer;;) {
    const Splitter parts(query, offer);
    try {
      if (list_length(parts.inner()->targetList) > MaxHeapAttributeNumber) return std::nullopt;
      // Both halves would run the WITH query.
      if (translate::has_limit(parts.outer()->cteList)) return std::nullopt;
      translate::TranslatedQuery inner = translate::translate_query(parts.inner(), environment);
      if (!is_worth_pushing(inner)) return std::nullopt;
      return Split{parts.inner(), pg::copy(parts.outer()), std::move(inner.scans), inner.work};
    } catch (const translate::Refusal& refusal) {
      note(refusal.reason);
      if (!take_back(offer, *query, refusal)) return std::nullopt;
    }
  }
}

void fence(Query* query) {
  if (query->limitCount != nullptr || query->limitOffset != nullptr) return;
  query->limitOffset = pg::as<Node>(
      pg::call(makeConst, INT8OID, -1, InvalidOid, sizeof(int64), Int64GetDatum(0), false, true));
}

}  // namespace tarn::pushdown
