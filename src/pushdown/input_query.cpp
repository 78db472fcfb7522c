#include "pushdown/input_query.h"

extern "C" {
#include <access/attmap.h>
#include <optimizer/cost.h>
#include <parser/parse_relation.h>
#include <rewrite/rewriteManip.h>
#include <utils/partcache.h>
}

#include "pg/nodes.h"
#include "pg/relation.h"

namespace tarn::pushdown {
namespace {

// A copy that refers to the first range table entry.
Node* condition_of(const translate::Scan& scan) {
  Node* condition = pg::copy(pg::conjunction(scan.own_conditions));
  pg::call(ChangeVarNodes, condition, scan.index, 1, 0);
  return condition;
}

// Partitions can order their columns differently.
Node* in_leaf(const translate::Scan& scan, Relation leaf, void* expression) {
  const pg::OpenRelation parent(scan.entry()->relid, NoLock);
  return pg::call([&] {
    bool has_whole_row = false;
    AttrMap* numbers = build_attrmap_by_name(leaf->rd_att, parent->rd_att, false);
    return map_variable_attnos(pg::as<Node>(expression), 1, 0, numbers, InvalidOid, &has_whole_row);
  });
}

List* targets_of(const translate::Scan& scan) {
  return pg::call([&] {
    List* all = NIL;
    expandRTE(scan.entry(), 1, 0, VAR_RETURNING_DEFAULT, -1, true, nullptr, &all);
    List* targets = NIL;
    for (const int column : scan.columns) {
      const auto number = static_cast<AttrNumber>(list_length(targets) + 1);
      targets =
          lappend(targets, makeTargetEntry(pg::nth<Expr>(all, column - 1), number, nullptr, false));
    }
    return targets;
  });
}

Query* select(const translate::Scan& scan, RangeTblEntry* entry, List* targets, Node* condition) {
  return pg::call([&] {
    Query* query = makeNode(Query);
    RangeTblRef* reference = makeNode(RangeTblRef);
    reference->rtindex = 1;
    query->commandType = CMD_SELECT;
    query->rtable = list_make1(entry);
    query->jointree = makeFromExpr(list_make1(reference), condition);
    query->targetList = targets;
    query->hasRowSecurity = entry->securityQuals != NIL;
    query->hasSubLinks = scan.query->hasSubLinks || query->hasRowSecurity;
    if (scan.entry()->perminfoindex != 0) {
      entry->perminfoindex = 0;
      addRTEPermissionInfo(&query->rteperminfos, entry)->checkAsUser =
          getRTEPermissionInfo(scan.query->rteperminfos, scan.entry())->checkAsUser;
    }
    return query;
  });
}

}  // namespace

Query* query_for_table(const translate::Scan& scan) {
  RangeTblEntry* entry = pg::copy(scan.entry());
  entry->lateral = false;
  pg::call(ChangeVarNodes, pg::as<Node>(entry->securityQuals), scan.index, 1, 0);
  return select(scan, entry, targets_of(scan), condition_of(scan));
}

Query* query_for_leaf(const translate::Scan& scan, Oid leaf) {
  const pg::OpenRelation relation(leaf, NoLock);
  RangeTblEntry* entry = pg::call([&] {
    return addRangeTableEntryForRelation(make_parsestate(nullptr), relation.get(), AccessShareLock,
                                         nullptr, false, true)
        ->p_rte;
  });
  return select(scan, entry, pg::as<List>(in_leaf(scan, relation.get(), targets_of(scan))),
                in_leaf(scan, relation.get(), condition_of(scan)));
}

Query* query_for_value(const Expr* expression) {
  Expr* copy = pg::copy(expression);
  return pg::call([&] {
    Query* query = makeNode(Query);
    query->commandType = CMD_SELECT;
    query->jointree = makeFromExpr(NIL, nullptr);
    query->targetList = list_make1(makeTargetEntry(copy, 1, nullptr, false));
    query->hasSubLinks = checkExprHasSubLink(pg::as<Node>(copy));
    return query;
  });
}

bool is_excluded(PlannerInfo* root, const translate::Scan& scan, Oid leaf) {
  if (scan.own_conditions.empty() || leaf == scan.entry()->relid || !enable_partition_pruning) {
    return false;
  }
  const pg::OpenRelation relation(leaf, NoLock);
  Node* condition = in_leaf(scan, relation.get(), condition_of(scan));
  return pg::call([&] {
    const auto simplified = [&](void* expression) {
      return make_ands_implicit(
          pg::as<Expr>(eval_const_expressions(root, pg::as<Node>(expression))));
    };
    List* fixed = NIL;  // the plan can outlive what a stable function returns
    for (Node* part : pg::items<Node>(simplified(condition))) {
      if (!contain_mutable_functions(part)) fixed = lappend(fixed, part);
    }
    List* bounds = simplified(make_ands_explicit(RelationGetPartitionQual(relation.get())));
    return predicate_refuted_by(bounds, fixed, false);
  });
}

}  // namespace tarn::pushdown
