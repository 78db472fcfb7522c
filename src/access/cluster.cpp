#include "access/cluster.h"

extern "C" {
#include <catalog/pg_inherits.h>
#include <commands/cluster.h>
#include <commands/defrem.h>
#include <commands/tablecmds.h>
#include <tcop/utility.h>
}

#include "catalog/labels.h"
#include "pg/nodes.h"
#include "pg/relation.h"
#include "pg/scopes.h"

namespace tarn::access {
namespace {

Oid table_being_sorted = InvalidOid;

// The table, or those of its partitions, that have a sort key.
std::vector<Oid> tables_to_sort(Oid root, LOCKMODE lock) {
  const List* tables = pg::call([&] {
    if (get_rel_relkind(root) != RELKIND_PARTITIONED_TABLE) return list_make1_oid(root);
    return find_all_inheritors(root, lock, nullptr);
  });
  const auto has_key = [](Oid table) {
    return pg::is_lake_table(table) && !catalog::placement_of(table).sort_key.empty();
  };
  return pg::oids(tables) | std::views::filter(has_key) | std::ranges::to<std::vector>();
}

}  // namespace

bool cluster_by_sort_key(Node* statement) {
  if (!IsA(statement, ClusterStmt)) return false;
  const auto* cluster = pg::as<ClusterStmt>(statement);
  if (cluster->relation == nullptr || cluster->indexname != nullptr) return false;
  ClusterParams parameters{};
  for (DefElem* option : pg::items<DefElem>(cluster->params)) {
    if (std::string_view(option->defname) != "verbose") return false;  // PostgreSQL refuses it
    parameters.options = pg::call(defGetBoolean, option) ? CLUOPT_VERBOSE : 0;
  }
  const auto find = [&](LOCKMODE lock, RangeVarGetRelidCallback check) {
    return pg::call(RangeVarGetRelidExtended, cluster->relation, lock, 0, check, nullptr);
  };
  if (tables_to_sort(find(NoLock, nullptr), NoLock).empty()) return false;

  pg::call(PreventCommandIfReadOnly, "CLUSTER");
  pg::call(PreventCommandIfParallelMode, "CLUSTER");
  const std::vector<Oid> tables = tables_to_sort(
      find(AccessExclusiveLock, RangeVarCallbackMaintainsTable), AccessExclusiveLock);
  for (const Oid table : tables) {
    // As for PostgreSQL's own CLUSTER, a partition takes its own privilege.
    pg::call([&] {
      aclcheck_error(pg_class_aclcheck(table, GetUserId(), ACL_MAINTAIN), OBJECT_TABLE,
                     get_rel_name(table));
    });
    const pg::Assignment sorting(table_being_sorted, table);
    pg::call([&] {
      cluster_rel(table_open(table, NoLock), InvalidOid, &parameters);  // and closes it
      CommandCounterIncrement();
    });
  }
  return !tables.empty();
}

bool is_being_sorted(Relation table) { return table->rd_id == table_being_sorted; }

}  // namespace tarn::access
