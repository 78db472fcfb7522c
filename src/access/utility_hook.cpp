// Refuses the DDL that lake tables cannot honour, and notes what the object hook does not report.
#include "access/hooks.h"

#include "pg/nodes.h"
#include "pg/relation.h"

extern "C" {
#include <catalog/pg_inherits.h>
#include <catalog/pg_trigger.h>
#include <tcop/utility.h>
}

#include "access/database_copy.h"
#include "access/publications.h"
#include "txn/changes.h"

namespace tarn::access {
namespace {

ProcessUtility_hook_type next_hook = nullptr;

RangeVar* table_defined_by(Node* statement) {
  switch (nodeTag(statement)) {
    case T_CreateStmt:
      return pg::as<CreateStmt>(statement)->relation;
    case T_AlterTableStmt:
      return pg::as<AlterTableStmt>(statement)->relation;
    case T_CreateTrigStmt:
      return pg::as<CreateTrigStmt>(statement)->relation;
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

bool changes_a_type(Node* statement) {
  return IsA(statement, AlterTableStmt) &&
         std::ranges::any_of(pg::items<AlterTableCmd>(pg::as<AlterTableStmt>(statement)->cmds),
                             [](auto* command) { return command->subtype == AT_AlterColumnType; });
}

void check_triggers(Relation relation) {
  if (relation->trigdesc == nullptr) return;
  for (const Trigger& trigger :
       std::span(relation->trigdesc->triggers, relation->trigdesc->numtriggers)) {
    if (!TRIGGER_FOR_ROW(trigger.tgtype)) continue;
    pg::refuse(trigger.tgisinternal ? "foreign keys" : "row-level triggers");
  }
}

void before(Node* statement) {
  // Failing later would leave an invalid index behind.
  if (IsA(statement, IndexStmt) && pg::as<IndexStmt>(statement)->concurrent &&
      !lake_tables_under(table_defined_by(statement)).empty()) {
    pg::refuse("indexes");
  }
}

void after(Node* statement) {
  if (IsA(statement, CreatedbStmt)) copy_template_storage(pg::as<CreatedbStmt>(statement));
  check_publication_statement(statement);
  RangeVar* name = table_defined_by(statement);
  if (name == nullptr || pg::lake_access_method() == InvalidOid) return;
  pg::call(CommandCounterIncrement);
  for (const Oid table : lake_tables_under(name)) {
    // A table that the statement did not lock is as it was.
    if (!pg::call(CheckRelationOidLockedByMe, table, ShareUpdateExclusiveLock, true)) continue;
    if (changes_a_type(statement)) pg::refuse("changing the type of a column");
    check_triggers(pg::OpenRelation(table, NoLock).get());
    check_not_published(table);
    txn::note(txn::Change::Definition, table);
  }
}

void on_utility(PlannedStmt* planned, const char* text, bool is_read_only,
                ProcessUtilityContext context, ParamListInfo parameters,
                QueryEnvironment* environment, DestReceiver* destination, QueryCompletion* result) {
  // CALL and DO can end the transaction, and free their own statement with it.
  Node* statement = planned->utilityStmt;
  const bool is_watched = table_defined_by(statement) != nullptr || IsA(statement, CreatedbStmt) ||
                          IsA(statement, CreatePublicationStmt) ||
                          IsA(statement, AlterPublicationStmt);
  if (is_watched) pg::entry([&] { before(statement); });
  (next_hook != nullptr ? next_hook : standard_ProcessUtility)(
      planned, text, is_read_only, context, parameters, environment, destination, result);
  if (is_watched) pg::entry([&] { after(statement); });
}

}  // namespace

void install_utility_hook() { next_hook = std::exchange(ProcessUtility_hook, on_utility); }

}  // namespace tarn::access
