#include "pushdown/table_at.h"

extern "C" {
#include <catalog/pg_proc.h>
}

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
  if (pg::call(object_aclcheck, ProcedureRelationId, call->funcid, GetUserId(), ACL_EXECUTE) !=
      ACLCHECK_OK) {
    return nullptr;  // the executor refuses it
  }
  const auto* point = pg::nth<Node>(call->args, 1);
  const bool is_fixed = list_length(call->args) == 2 && !IsA(point, NamedArgExpr) &&
                        translate::is_self_contained(point) &&
                        !pg::call(contain_volatile_functions, pg::as<Node>(point));
  return is_fixed ? call : nullptr;
}

// The function's columns are numbered as the table's, dropped ones included.
void leave_gaps(Query* select, Oid table) {
  const pg::OpenRelation relation(table, NoLock);
  pg::call([&] {
    for (int i = 0; i < relation->rd_att->natts; ++i) {
      if (TupleDescAttr(relation->rd_att, i)->attisdropped) {
        TargetEntry* gap =
            makeTargetEntry(&makeNullConst(INT4OID, -1, InvalidOid)->xpr, 0, pstrdup(""), false);
        select->targetList = list_insert_nth(select->targetList, i, gap);
      }
      pg::nth<TargetEntry>(select->targetList, i)->resno = static_cast<AttrNumber>(i + 1);
    }
  });
}

// So that privileges on columns suffice, as for the table itself.
void ask_only_for_used_columns(const Query* query, int index, const Query* select) {
  Bitmapset* used = nullptr;
  static_cast<void>(pg::any_node(query, [&](Node* node, int depth) {
    const auto* column = pg::as<Var>(node);
    if (IsA(node, Var) && column->varno == index && std::cmp_equal(column->varlevelsup, depth)) {
      used = pg::call(bms_add_member, used, column->varattno - FirstLowInvalidHeapAttributeNumber);
    }
    return false;
  }));
  pg::nth<RTEPermissionInfo>(select->rteperminfos, 0)->selectedCols = used;
}

// As PostgreSQL inlines a function. It leaves `functions`, which gives a whole row its type.
void expand(const Query* query, int index, const FuncExpr& call) {
  RangeTblEntry* entry = rt_fetch(index, query->rtable);
  const Oid table = history::table_of_row_type(call.funcresulttype);
  Query* select = history::select_at(table, "*", pg::nth<Expr>(call.args, 1));
  leave_gaps(select, table);
  ask_only_for_used_columns(query, index, select);
  // A view can be older than some columns.
  for (TargetEntry* column : pg::items<TargetEntry>(select->targetList) |
                                 std::views::drop(list_length(entry->eref->colnames))) {
    pg::append(entry->eref->colnames, pg::call(makeString, column->resname));
  }
  entry->rtekind = RTE_SUBQUERY;
  entry->subquery = select;
  entry->lateral = false;
}

}  // namespace

bool expand_table_at(Query* statement) {
  std::vector<RangeTblEntry*> expanded;
  bool may_recheck_rows = false;
  static_cast<void>(pg::any_node(statement, [&](Node* node, int /*depth*/) {
    if (!IsA(node, Query)) return false;
    const auto* query = pg::as<Query>(node);
    may_recheck_rows |= query->commandType != CMD_SELECT || query->rowMarks != NIL;
    for (int index = 1; RangeTblEntry* entry : pg::items<RangeTblEntry>(query->rtable)) {
      if (const FuncExpr* call = call_of_table_at(*entry)) {
        expand(query, index, *call);
        expanded.push_back(entry);
      }
      ++index;
    }
    return false;
  }));
  // A recheck would fetch the rows again by their ids, from the present.
  for (const RangeTblEntry* entry : expanded) {
    if (may_recheck_rows) fence(entry->subquery);
  }
  return !expanded.empty();
}

}  // namespace tarn::pushdown
