#include "pushdown/table_at.h"

#include "history/scan_point.h"
#include "pg/nodes.h"
#include "pg/relation.h"
#include "pushdown/split.h"
#include "translate/tables.h"

namespace tarn::pushdown {
namespace {

const FuncExpr* call_of_table_at(const RangeTblEntry& entry) {
  if (entry.rtekind != RTE_FUNCTION || entry.funcordinality || list_length(entry.functions) != 1) {
    return nullptr;
  }
  const Node* function = pg::nth<RangeTblFunction>(entry.functions, 0)->funcexpr;
  if (!pg::is_call_of(function, "metastore", "table_at")) return nullptr;
  const auto* call = pg::as<FuncExpr>(function);
  const auto* point = pg::nth<Node>(call->args, 1);
  const bool is_fixed = list_length(call->args) == 2 && !IsA(point, NamedArgExpr) &&
                        translate::is_self_contained(point) && !pg::call(contain_volatile_functions, pg::as<Node>(point));
  return is_fixed ? call : nullptr;
}

// The function's columns are numbered as the table's, dropped ones included.
void leave_gaps(Query* select, Oid table) {
  const pg::OpenRelation relation(table, NoLock);
  pg::call([&] {
    for (int i = 0; i < relation->rd_att->natts; ++i) {
      if (TupleDescAttr(relation->rd_att, i)->attisdropped) {
        TargetEntry* gap = makeTargetEntry(&makeNullConst(INT4OID, -1, InvalidOid)->xpr, 0, pstrdup(""), false);
        select->targetList = list_insert_nth(select->targetList, i, gap);
      }
      pg::nth<TargetEntry>(select->targetList, i)->resno = static_cast<AttrNumber>(i + 1);
    }
  });
}

}  // namespace

bool expand_table_at(Query* statement) {
  std::vector<RangeTblEntry*> expanded;
  bool may_recheck_rows = false;
  static_cast<void>(pg::any_node(statement, [&](Node* node, int /*depth*/) {
    if (const auto* query = pg::as<Query>(node); IsA(node, Query)) {
      may_recheck_rows |= query->commandType != CMD_SELECT || query->rowMarks != NIL;
    }
    auto* entry = pg::as<RangeTblEntry>(node);
    const FuncExpr* call = IsA(node, RangeTblEntry) ? call_of_table_at(*entry) : nullptr;
    if (call == nullptr) return false;
    const Oid table = history::table_of_row_type(call->funcresulttype);
    entry->subquery = history::select_at(table, "*", pg::nth<Expr>(call->args, 1));
    leave_gaps(entry->subquery, table);
    entry->rtekind = RTE_SUBQUERY;
    entry->functions = NIL;
    entry->lateral = false;
    expanded.push_back(entry);
    return false;
  }));
  // A recheck would fetch the rows again by their ids, from the present.
  for (const RangeTblEntry* entry : expanded) {
    if (may_recheck_rows) fence(entry->subquery);
  }
  return !expanded.empty();
}

}  // namespace tarn::pushdown
