// Refuses the DDL that lake tables cannot honour, and notes what the object hook does not report.
#include "access/hooks.h"

#include "pg/nodes.h"
#include "pg/relation.h"
#include "pg/scopes.h"

extern "C" {
#include <access/xlog.h>
#include <catalog/pg_inherits.h>

#include <tcop/utility.h>
}

#include "access/cluster.h"
#include "access/database_copy.h"
#include "access/placement.h"
#include "access/proxy_grants.h"
#include "access/publications.h"
#include "access/type_change.h"
#include "history/scan_point.h"
#include "pg/shortcuts.h"
#include "txn/changes.h"

namespace tarn::access {
namespace {

ProcessUtility_hook_type next_utility_hook = nullptr;

RangeVar* table_defined_by(Node* statement) {
  switch (nodeTag(statement)) {
    case T_CreateStmt:
      return pg::as<CreateStmt>(statement)->relation;
    case T_CreateTableAsStmt:
      return pg::as<CreateTableAsStmt>(statement)->into->rel;
    case T_AlterTableStmt:
      return pg::as<AlterTableStmt>(statement)->relation;

    case T_IndexStmt:
      return pg::as<IndexStmt>(statement)->relation;
    default:
      return nullptr;
  }
}

// The named table and its descendants.
std::vector<Oid> lake_tables_under(RangeVar* name) {
  const List* tables = pg::call([&] {
    const Oid root = RangeVarGetRelid(name, NoLock, true);
    return root != InvalidOid ? find_all_inheritors(root, NoLock, nullptr) : NIL;
  });
  return pg::oids(tables) | std::views::filter(pg::is_lake_table) | std::ranges::to<std::vector>();
}

void after(Node* statement) {
  if (IsA(statement, CreatedbStmt)) copy_template_storage(pg::as<CreatedbStmt>(statement));
  if (IsA(statement, GrantStmt)) keep_out_of_dumps(pg::as<GrantStmt>(statement));
  if (IsA(statement, SecLabelStmt)) finish_label_statement();
  check_publication_statement(statement);
  RangeVar* name = table_defined_by(statement);
  if (name == nullptr || pg::lake_access_method() == InvalidOid) return;
  pg::call(CommandCounterIncrement);
  for (const Oid table : lake_tables_under(name)) {
    // A table that the statement did not lock is as it was.
    if (!IsA(statement, IndexStmt) &&
        !pg::call(CheckRelationOidLockedByMe, table, ShareUpdateExclusiveLock, true)) {
      continue;
    }
    if (!IsA(statement, IndexStmt)) check_not_published(table);
    txn::note(txn::Change::Definition, table);
    if (!IsA(statement, IndexStmt)) txn::note_layout(pg::OpenRelation(table, NoLock).get());
  }
}

void on_utility(PlannedStmt* planned, const char* text, bool is_read_only,
                ProcessUtilityContext context, ParamListInfo parameters,
                QueryEnvironment* environment, DestReceiver* destination, QueryCompletion* result) {
  const auto proceed = [&] {
    next_utility_hook(planned, text, is_read_only, context, parameters, environment, destination,
                      result);
  };
  if (changes_a_type(planned->utilityStmt) && !RecoveryInProgress() && !XactReadOnly) {
    planned = static_cast<PlannedStmt*>(copyObjectImpl(planned));
    pg::entry([&] {
      if (pg::lake_access_method() == InvalidOid) return;
      plan_type_changes(pg::as<AlterTableStmt>(planned->utilityStmt));
    });
  }
  if (IsA(planned->utilityStmt, GrantStmt)) {
    planned = static_cast<PlannedStmt*>(copyObjectImpl(planned));
    pg::entry([&] { redirect_to_tables(pg::as<GrantStmt>(planned->utilityStmt)); });
  }
  pg::entry([&] { check_placement_before(planned->utilityStmt); });
  if (pg::entry([&] { return cluster_by_sort_key(planned->utilityStmt); })) return;
  // CALL and DO can end the transaction, and free their own statement with it.
  Node* statement = planned->utilityStmt;
  const bool is_watched = table_defined_by(statement) != nullptr || IsA(statement, CreatedbStmt) ||
                          IsA(statement, CreatePublicationStmt) ||
                          IsA(statement, AlterPublicationStmt) || IsA(statement, GrantStmt) ||
                          IsA(statement, SecLabelStmt);
  if (IsA(statement, AlterTableStmt) || IsA(statement, AlterDomainStmt) ||
      IsA(statement, CreateStmt)) {
    pg::entry([&] {
      const pg::Assignment in_ddl(history::is_in_ddl, true);
      pg::call(proceed);
    });
  } else {
    proceed();
  }
  if (is_watched) pg::entry([&] { after(statement); });
}

}  // namespace

void install_utility_hook() {
  next_utility_hook = pg::chain(ProcessUtility_hook, on_utility, standard_ProcessUtility);
}

}  // namespace tarn::access
