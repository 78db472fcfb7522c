// The functions for schemas and tables.
#include "base/weak_list.h"
#include "catalog/schemas.h"
#include "metastore/ddl.h"
#include "metastore/file_columns.h"
#include "metastore/forwarding.h"
#include "metastore/names.h"
#include "metastore/node_tables.h"
#include "metastore/source_file.h"

#include "pg/memory.h"
#include "table/new_files.h"
#include "txn/changes.h"

extern "C" {
#include <catalog/dependency.h>
#include <catalog/pg_namespace.h>
}

namespace tarn::metastore {
namespace {

// Those that add_schema has taken, for as long as they await this transaction's commit.
WeakList<Oid> pending_schemas;

// What is made there runs with a superuser's rights, and could stand in for anybody's names.
Oid require_ordinary(Oid schema) {
  const std::string name = pg::call(get_namespace_name, schema);
  const bool is_system = schema < FirstNormalObjectId ||
                         pg::call(getExtensionOfObject, NamespaceRelationId, schema) != InvalidOid;
  if (!is_system || schema == PG_PUBLIC_NAMESPACE || name == kMainSchema) return schema;
  throw Error(sqlstate::kInsufficientPrivilege, fmt("permission denied for schema {}", name));
}

bool is_registered(Oid schema) {
  const auto is_it = [&](const auto& pending) { return *pending == schema; };
  const auto is_table_in_it = [&](Oid table) {
    return pg::is_lake_table(table) && pg::call(get_rel_namespace, table) == schema;
  };
  return catalog::find_schema(schema) || std::ranges::any_of(pending_schemas.living(), is_it) ||
         std::ranges::any_of(txn::noted(txn::Change::Definition), is_table_in_it);
}

void add_schema(const Call& call) {
  call.begin_admin_change();
  const std::string name = parse_identifier(call.text(0));
  const Oid existing = pg::call(get_namespace_oid, name.c_str(), true);
  if (existing == InvalidOid || name.starts_with("pg_")) {
    execute_as_superuser(
        fmt("CREATE SCHEMA {} AUTHORIZATION {}", pg::identifier(name), role_name(GetUserId())));
  } else if (is_registered(existing)) {
    throw Error(sqlstate::kDuplicateSchema, fmt("schema \"{}\" already exists", name));
  }
  const auto schema = std::make_shared<const Oid>(require_ordinary(find_schema(name)));
  pg::call(LockDatabaseObject, NamespaceRelationId, *schema, 0, AccessShareLock);
  pending_schemas.add(schema);
  log_call(call, *schema);
  txn::defer([schema](catalog::SnapshotRun& run) {
    if (pg::call(get_namespace_name, *schema) != nullptr) catalog::ensure_schema(run, *schema);
  });
}

void remove_schema(const Call& call) {
  call.begin_admin_change();
  const std::string name = parse_identifier(call.text(0));
  if (name == "main")
    throw Error(sqlstate::kDependentObjectsExist, "cannot remove schema \"main\"");
  if (!is_registered(find_schema(name))) {
    throw Error(sqlstate::kUndefinedSchema, fmt("schema \"{}\" is not in the metastore", name));
  }
  log_call(call, find_schema(name));
  execute_as_superuser("DROP SCHEMA " + pg::identifier(name));
}

std::string columns_of_file(const std::string& path) {
  const SourceFile source = SourceFile::at(path);
  const new_files::Destination copy = new_files::reserve_scratch();
  source.copy_footer_to(copy.path);
  const auto define = [](const outside::Field& field) {
    const std::string name = column_name_of(field);
    const catalog::ColumnType type = column_type_for(field);
    return fmt("{} {} {}", pg::identifier(name), type_sql(type),
               type.is_marked ? mark_sql(name, type) : "");
  };
  return join(outside::read_schema(source.as_copied_to(copy.path)), ", ", define);
}

std::string columns_like(const std::string& text) {
  const Oid table = find_source_table(text, false);
  std::string columns = "LIKE " + pg::qualified_name(table);
  for (const catalog::TypeMark& mark : catalog::type_marks(pg::OpenRelation(table, NoLock).get())) {
    if (const auto type = catalog::find_column_type(mark.type_name)) {
      columns += ", " + mark_sql(pg::call(get_attname, table, mark.column, false), *type);
    }
  }
  return columns;
}

std::vector<int> find_keys(Oid table, const std::string& list) {
  std::vector<int> keys;
  for (const std::string& name : parse_identifiers(list)) {
    const int number = pg::call(get_attnum, table, name.c_str());
    if (number <= 0)
      throw Error(sqlstate::kUndefinedColumn, fmt("partition column \"{}\" does not exist", name));
    if (std::ranges::contains(keys, number)) {
      throw Error(sqlstate::kDuplicateColumn, fmt("partition column \"{}\" is named twice", name));
    }
    keys.push_back(number);
  }
  return keys;
}

void add_table(const Call& call) {
  call.begin_admin_change();
  const TableName name = parse_table_name(call.text(0));
  const std::string schema = name.schema.value_or("main");
  const Oid schema_id = require_ordinary(find_schema(schema));
  const catalog::Storage storage = catalog::use_storage(call.text(1));
  const std::string source = call.text(2);
  const std::string qualified = fmt("{}.{}", pg::identifier(schema), pg::identifier(name.name));
  execute_as_superuser(
      fmt("SET LOCAL tarn.default_storage = ''; CREATE TABLE {0} ({1}) USING lake; ALTER TABLE {0} "
          "OWNER TO {2}",
          qualified, names_a_file(source) ? columns_of_file(source) : columns_like(source),
          role_name(GetUserId())));
  const Oid table = pg::call(get_relname_relid, name.name.c_str(), schema_id);
  if (!pg::call(superuser))
    execute_as_superuser(fmt("SELECT metastore.revoke_default_grants({}::regclass)", table));
  catalog::set_placement(table, {storage.name, find_keys(table, call.text(3))});
  log_call(call, table);
}

void rename_table(const Call& call) {
  call.begin_admin_change();
  const Oid table = find_lake_table(call.text(0));
  const TableName name = parse_table_name(call.text(1));
  lock_lake_table(table, AccessExclusiveLock);
  const auto alter = [&](const char* command, const std::string& word) {
    execute_as_superuser(
        fmt("ALTER TABLE {} {} {}", pg::qualified_name(table), command, pg::identifier(word)));
  };
  const Oid schema = pg::call(get_rel_namespace, table);
  const bool moves = name.schema && require_ordinary(find_schema(*name.schema)) != schema;
  const bool is_renamed = !moves || name.name != pg::call(get_rel_name, table);
  // On the way it must take no name that is in use.
  const bool moves_first =
      moves && pg::call(get_relname_relid, name.name.c_str(), schema) != InvalidOid;
  if (moves_first) alter("SET SCHEMA", *name.schema);
  if (is_renamed) alter("RENAME TO", name.name);
  if (moves && !moves_first) alter("SET SCHEMA", *name.schema);
  log_call(call, table);
}

void remove_table(const Call& call) {
  call.begin_admin_change();
  const Oid table = find_lake_table(call.text(0));
  lock_lake_table(table, AccessExclusiveLock);
  const bool cascades = call.flag(2);
  if (call.flag(1) && !cascades) {
    for (const Oid view : catalog::views_of(table))
      execute_as_superuser("DROP VIEW " + pg::qualified_name(view));
  }
  execute_as_superuser(
      fmt("DROP TABLE {}{}", pg::qualified_name(table), cascades ? " CASCADE" : ""));
  log_call(call, table);
}

}  // namespace

TARN_CATALOG_FUNCTION(add_schema, forward_change)
TARN_CATALOG_FUNCTION(remove_schema, forward_change)
TARN_CATALOG_FUNCTION(add_table, add_table_from_node)
TARN_CATALOG_FUNCTION(rename_table, alter_from_node)
TARN_CATALOG_FUNCTION(remove_table, remove_table_from_node)

}  // namespace tarn::metastore
