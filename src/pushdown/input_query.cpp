#include "pushdown/input_query.h"

extern "C" {
#include <access/attmap.h>
#include <catalog/pg_inherits.h>
#include <parser/parse_relation.h>
#include <partitioning/partdesc.h>
#include <partitioning/partprune.h>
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

// Runs under pg::call. It tells the server's pruning what the planner would. That uses no stable
// function, so the answer lasts as long as a plan.
Bitmapset* prune(PlannerInfo* root, Relation table, PartitionDesc partitions, Node* condition) {
  const PartitionKeyData& key = *RelationGetPartitionKey(table);
  PartitionSchemeData scheme{.strategy = static_cast<char>(key.strategy),
                             .partnatts = key.partnatts,
                             .partopfamily = key.partopfamily,
                             .partopcintype = key.partopcintype,
                             .partcollation = key.partcollation,
                             .parttyplen = key.parttyplen,
                             .parttypbyval = key.parttypbyval,
                             .partsupfunc = key.partsupfunc};
  RelOptInfo* relation = makeNode(RelOptInfo);
  relation->relid = 1;
  relation->part_scheme = &scheme;
  relation->nparts = partitions->nparts;
  relation->boundinfo = partitions->boundinfo;
  relation->partexprs = palloc_array(List*, key.partnatts);
  for (int i = 0, expressions = 0; i < key.partnatts; ++i) {
    relation->partexprs[i] =
        list_make1(key.partattrs[i] == 0 ? list_nth(key.partexprs, expressions++)
                                         : makeVar(1, key.partattrs[i], key.parttypid[i],
                                                   key.parttypmod[i], key.parttypcoll[i], 0));
  }
  relation->baserestrictinfo =
      make_ands_implicit(pg::as<Expr>(eval_const_expressions(root, condition)));
  return prune_append_rel_partitions(relation);
}

void add_partitions(PlannerInfo* root, const translate::Scan& scan, Oid parent,
                    std::vector<Oid>& leaves) {
  pg::check_stack();
  const pg::OpenRelation table(parent, NoLock);
  PartitionDirectory& directory = root->glob->partition_directory;
  if (directory == nullptr)
    directory = pg::call(CreatePartitionDirectory, CurrentMemoryContext, true);
  PartitionDesc partitions = pg::call(PartitionDirectoryLookup, directory, table.get());
  Node* condition = condition_of(scan);
  if (parent != scan.entry()->relid) condition = in_leaf(scan, table.get(), condition);
  const Bitmapset* left = pg::call(prune, root, table.get(), partitions, condition);
  for (int i = -1; (i = bms_next_member(left, i)) >= 0;) {
    const Oid partition = partitions->oids[i];
    pg::call(LockRelationOid, partition, AccessShareLock);
    const char kind = pg::call(get_rel_relkind, partition);
    if (kind == RELKIND_PARTITIONED_TABLE) {
      add_partitions(root, scan, partition, leaves);
    } else if (kind != '\0') {  // else it was detached and dropped meanwhile
      leaves.push_back(partition);
    }
  }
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

std::vector<Oid> leaves_to_read(PlannerInfo* root, const translate::Scan& scan) {
  const RangeTblEntry& entry = *scan.entry();
  if (!entry.inh) return {entry.relid};
  std::vector<Oid> leaves;
  if (entry.relkind == RELKIND_PARTITIONED_TABLE) {
    add_partitions(root, scan, entry.relid, leaves);
    return leaves;
  }
  for (const Oid table :
       pg::oids(pg::call(find_all_inheritors, entry.relid, AccessShareLock, nullptr))) {
    if (!pg::call([&] { return isOtherTempNamespace(get_rel_namespace(table)); }))
      leaves.push_back(table);
  }
  return leaves;
}

}  // namespace tarn::pushdown
