// Notes the objects that DDL alters and drops, whichever statement or cascade does it.
#include "access/hooks.h"

#include "access/placement.h"
#include "pg/relation.h"

extern "C" {
#include <catalog/index.h>
#include <catalog/objectaccess.h>
#include <catalog/pg_am.h>
#include <catalog/pg_attrdef.h>
#include <catalog/pg_database.h>
#include <catalog/pg_namespace.h>
#include <catalog/toasting.h>
}

#include "table/generation.h"
#include "txn/changes.h"

namespace tarn::access {
namespace {

object_access_hook_type next_object_hook = nullptr;

void note_table(Oid table) {
  if (pg::is_lake_table(table)) txn::note(txn::Change::Definition, table);
}

void note_drop(Oid catalog, Oid object) {
  switch (catalog) {
    case RelationRelationId:
      if (pg::call(get_rel_relkind, object) == RELKIND_INDEX) {
        note_table(pg::call(IndexGetRelation, object, true));  // it may have made a column unique
      }
      if (!pg::is_lake_table(object)) break;
      txn::note(txn::Change::Definition, object);
      // A rewrite ends by dropping the relation that has come to hold the old rows.
      txn::note(txn::Change::Definition, owner_of(pg::OpenRelation(object, NoLock).get()));
      break;
    case AttrDefaultRelationId:
      note_table(pg::call(GetAttrDefaultColumnAddress, object).objectId);
      break;
    case NamespaceRelationId:
      txn::note(txn::Change::Schema, object);
      break;
    case DatabaseRelationId:
      txn::note(txn::Change::StorageDropped, object);
      break;
    case AccessMethodRelationId:
      if (object == pg::lake_access_method()) txn::note(txn::Change::StorageDropped, MyDatabaseId);
      break;
    default:
      break;
  }
}

// A rewrite gets a TOAST table only if the table had one, and a lake table has none.
void add_toast_if_leaving_the_lake(Oid created) {
  {
    const pg::OpenRelation relation(created, NoLock);
    const FormData_pg_class& form = *relation->rd_rel;
    if (form.relrewrite == InvalidOid || form.relkind == RELKIND_TOASTVALUE ||
        pg::is_lake_method(form.relam) || !pg::is_lake_table(form.relrewrite))
      return;
  }
  pg::call(CommandCounterIncrement);
  pg::call(NewHeapCreateToastTable, created, Datum{0}, AccessExclusiveLock, InvalidOid);
}

void on_access(ObjectAccessType access, Oid catalog, Oid object, int column, void* argument) {
  if (next_object_hook != nullptr) next_object_hook(access, catalog, object, column, argument);
  pg::entry([&] {
    if (access == OAT_DROP) note_drop(catalog, object);
    if (access != OAT_POST_ALTER && access != OAT_POST_CREATE) return;
    if (catalog == RelationRelationId && (access == OAT_POST_ALTER || column != 0)) {
      note_table(object);
    }
    if (catalog == RelationRelationId && access == OAT_POST_CREATE && column == 0) {
      place_new_table(object);
      add_toast_if_leaving_the_lake(object);
    }
    if (catalog == NamespaceRelationId && access == OAT_POST_ALTER) {
      txn::note(txn::Change::Schema, object);
    }
  });
}

}  // namespace

void install_object_hook() { next_object_hook = std::exchange(object_access_hook, on_access); }

}  // namespace tarn::access
