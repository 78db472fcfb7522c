#include "access/placement.h"

extern "C" {
#include <catalog/pg_database.h>
#include <commands/seclabel.h>
#include <commands/tablecmds.h>
}

#include "access/database_copy.h"
#include "catalog/contents.h"
#include "pg/admin.h"
#include "pg/nodes.h"
#include "table/generation.h"
#include "table/partition_sort.h"
#include "txn/changes.h"

namespace tarn::access {
namespace {

// A provider cannot change a label, only refuse it. This one is put back after the statement.
struct Relabel {
  ObjectAddress object;
  char* label;
};
std::optional<Relabel> relabel;

void require_never_written(Oid table) {
  const pg::OpenRelation relation(table, AccessExclusiveLock);
  const auto entry = catalog::find_table(table);
  if (!read_generation(relation.get()) && !(entry && catalog::has_ever_had_files(entry->id)))
    return;
  throw Error(sqlstate::kWrongState,
              fmt("cannot change where table \"{}\" is stored once it has had rows",
                  pg::relation_name(relation.get())),
              {}, "Copy its rows into a new table.");
}

// False, with a warning, for one that does not exist, as when a dump is restored elsewhere.
bool may_use_storage(Oid table, const std::string& storage) {
  if (!catalog::find_storage(storage)) {
    pg::call([&] {
      ereport(WARNING, errmsg("storage \"%s\" does not exist", storage.c_str()),
              errdetail("Table \"%s\" stays on the default storage.", get_rel_name(table)));
    });
    return false;
  }
  if (!catalog::use_storage(storage).is_default()) {
    pg::require_admin(fmt("put a table on storage \"{}\"", storage));
  }
  return true;
}

void check_label(const ObjectAddress& object, const char* label) {
  char* before = pg::call(GetSecurityLabel, &object, catalog::kLabelProvider);
  relabel.reset();
  if (object.classId == DatabaseRelationId) {  // from a dump; the tables say what is true here
    relabel = {object, before};
    return;
  }
  const bool is_relation = object.classId == RelationRelationId;
  if (is_relation && pg::call(get_rel_relkind, object.objectId) == RELKIND_VIEW) return;
  if (!is_relation || object.objectSubId < 0 || !pg::is_lake_table(object.objectId) ||
      pg::call(get_rel_persistence, object.objectId) == RELPERSISTENCE_TEMP) {
    throw Error(sqlstate::kWrongObjectType,
                "only lake tables and their columns take a label for tarn");
  }
  if (object.objectSubId != 0) {
    const catalog::ColumnLabel wanted = catalog::parse_column_label(label);
    if (wanted.sort_key) {
      const pg::OpenRelation table(object.objectId, NoLock);
      require_sortable(*TupleDescAttr(table->rd_att, object.objectSubId - 1));
    }
    if (wanted.partition_key == catalog::parse_column_label(before).partition_key) return;
  } else {
    const catalog::Placement wanted = catalog::parse_table_label(label);
    if (wanted == catalog::parse_table_label(before)) return;
    if (!may_use_storage(object.objectId, wanted.storage)) {
      relabel = {object, before};
      return;
    }
  }
  require_never_written(object.objectId);
  txn::note(txn::Change::Definition, object.objectId);
  txn::note(txn::Change::Placement, object.objectId);
}

void check_dropped_columns(const AlterTableStmt* statement) {
  for (const AlterTableCmd* command : pg::items<AlterTableCmd>(statement->cmds)) {
    if (command->subtype != AT_DropColumn) continue;
    const Oid table =
        pg::call(AlterTableLookupRelation, pg::as<AlterTableStmt>(statement), AccessExclusiveLock);
    if (!pg::is_lake_table(table)) return;
    if (std::ranges::contains(catalog::placement_of(table).partition_keys,
                              pg::call(get_attnum, table, command->name))) {
      throw Error(
          sqlstate::kDependentObjectsExist,
          fmt("cannot drop column \"{}\", since the table is partitioned by it", command->name));
    }
  }
}

}  // namespace

void register_label_provider() {
  ::register_label_provider(catalog::kLabelProvider,
                            [](const ObjectAddress* object, const char* label) {
                              pg::entry([&] { check_label(*object, label); });
                            });
}

void place_new_table(Oid relation) {
  const std::string storage = settings::default_storage();
  if (storage == catalog::kDefaultStorage) return;
  // The system caches do not see it yet.
  const pg::OpenRelation created(relation, NoLock);
  if (created->rd_tableam == nullptr || !pg::is_lake_method(created->rd_rel->relam) ||
      RelationUsesLocalBuffers(created.get())) {
    return;
  }
  const Oid table = owner_of(created.get());
  if (table != relation && (pg::is_lake_table(table) || catalog::find_table(table))) return;
  catalog::set_storage(table, catalog::use_storage(storage).name);
  txn::note(txn::Change::Placement, table);
}

void check_placement_before(Node* statement) {
  if (IsA(statement, CreatedbStmt)) check_template(pg::as<CreatedbStmt>(statement));
  if (IsA(statement, AlterTableStmt) && !XactReadOnly)
    check_dropped_columns(pg::as<AlterTableStmt>(statement));
  if (IsA(statement, SecLabelStmt)) relabel.reset();
}

void finish_label_statement() {
  const auto pending = std::exchange(relabel, std::nullopt);
  if (!pending) return;
  pg::call(CommandCounterIncrement);
  pg::call(SetSecurityLabel, &pending->object, catalog::kLabelProvider, pending->label);
}

}  // namespace tarn::access
