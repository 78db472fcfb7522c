#include "metastore/names.h"

extern "C" {
#include <catalog/objectaddress.h>
#include <catalog/pg_inherits.h>
#include <catalog/pg_namespace.h>
#include <utils/rls.h>
#include <utils/varlena.h>
}

#include "catalog/snapshots.h"
#include "catalog/tables.h"
#include "pg/memory.h"
#include "pg/nodes.h"
#include "pg/relation.h"

namespace tarn::metastore {
namespace {

std::vector<std::string> split(const std::string& text, char separator, size_t fewest,
                               size_t most) {
  List* parts = NIL;
  const bool is_valid = pg::call(SplitIdentifierString, pg::copy_string(text), separator, &parts);
  std::vector<std::string> names{std::from_range, pg::items<char>(parts)};
  if (is_valid && names.size() >= fewest && names.size() <= most &&
      !std::ranges::contains(names, ""))
    return names;
  fail_argument(fmt("invalid name \"{}\"", text),
                "Put a name with blanks or punctuation in double quotes.");
}

Oid find_relation(const TableName& name, bool uses_search_path) {
  const std::string schema = name.schema.value_or(kMainSchema);
  const Oid schema_id =
      name.schema ? find_schema(schema) : pg::call(get_namespace_oid, kMainSchema, true);
  Oid table = pg::call(get_relname_relid, name.name.c_str(), schema_id);
  if (table != InvalidOid) require_usage(schema_id);
  if (table == InvalidOid && !name.schema && uses_search_path)
    table = pg::call(RelnameGetRelid, name.name.c_str());
  if (table != InvalidOid) return table;
  throw Error(sqlstate::kUndefinedTable, fmt("table \"{}.{}\" does not exist", schema, name.name));
}

[[noreturn]] void fail_not_lake(Oid table) {
  const char* name = pg::call(get_rel_name, table);
  if (name == nullptr)
    throw Error(sqlstate::kUndefinedTable, fmt("table {} does not exist", table));
  throw Error(sqlstate::kWrongObjectType, fmt("\"{}\" is not a lake table of the metastore", name));
}

bool is_in_metastore(Oid table) {
  return pg::is_lake_table(table) && pg::call(get_rel_persistence, table) != RELPERSISTENCE_TEMP;
}

}  // namespace

std::string parse_identifier(const std::string& text) { return split(text, '.', 1, 1)[0]; }

std::vector<std::string> parse_identifiers(const std::string& comma_separated) {
  return split(comma_separated, ',', 0, SIZE_MAX);
}

TableName parse_table_name(const std::string& text) {
  const std::vector<std::string> parts = split(text, '.', 1, 2);
  return {parts.size() == 2 ? std::optional(parts[0]) : std::nullopt, parts.back()};
}

Oid find_schema(const std::string& name) {
  return pg::call(get_namespace_oid, name.c_str(), false);
}

Oid find_schema_or_current(const std::string& text) {
  if (!text.empty()) return find_schema(parse_identifier(text));
  const List* path = pg::call(fetch_search_path, false);
  if (path != NIL) return linitial_oid(path);
  throw Error(sqlstate::kUndefinedSchema, "no schema has been selected to create in");
}

Oid find_lake_table(const std::string& text) {
  const Oid table = find_relation(parse_table_name(text), false);
  if (!is_in_metastore(table)) fail_not_lake(table);
  return table;
}

bool names_a_file(const std::string& source) {
  return source.contains("://") || (source.contains('/') && !source.contains('"'));
}

Oid find_source_table(const std::string& source, bool may_be_missing) {
  const TableName name = parse_table_name(source);
  RangeVar* table = pg::call(makeRangeVar, name.schema ? pg::copy_string(*name.schema) : nullptr,
                             pg::copy_string(name.name), -1);
  return pg::call([&] { return RangeVarGetRelid(table, AccessShareLock, may_be_missing); });
}

Oid find_any_table(const Call& call) {
  const Oid table = call.type(0) == REGCLASSOID
                        ? DatumGetObjectId(call.datum(0))
                        : find_relation(parse_table_name(call.text(0)), true);
  if (!is_in_metastore(table) && pg::call(get_rel_relkind, table) != RELKIND_PARTITIONED_TABLE)
    fail_not_lake(table);
  require_usage(pg::call(get_rel_namespace, table));  // a regclass can be made from a number
  return table;
}

void lock_lake_table(Oid table, LOCKMODE mode) {
  pg::call(LockRelationOid, table, mode);
  if (!is_in_metastore(table)) fail_not_lake(table);
  if (const auto entry = catalog::find_table(table)) {
    catalog::require_visible(entry->begin_snapshot, "table", pg::call(get_rel_name, table));
  }
}

Oid open_for_loading(const Call& call) {
  call.require_writable();
  const Oid table = find_lake_table(call.text(0));
  require_privilege(table, ACL_INSERT);
  lock_lake_table(table, RowExclusiveLock);
  if (pg::call(get_rel_relkind, table) == RELKIND_RELATION) return table;
  throw Error(sqlstate::kWrongObjectType,
              fmt("cannot load materialized view {}", pg::qualified_name(table)));
}

void for_each_lake_table(Oid table, const std::function<void(Relation)>& visit) {
  const bool is_partitioned = pg::call(get_rel_relkind, table) == RELKIND_PARTITIONED_TABLE;
  const List* tables = pg::call([&] {
    return is_partitioned ? find_all_inheritors(table, AccessShareLock, nullptr)
                          : list_make1_oid(table);
  });
  for (const Oid each : pg::oids(tables)) {
    if (is_partitioned && !pg::is_lake_table(each)) continue;
    lock_lake_table(each, AccessShareLock);
    visit(pg::OpenRelation(each, NoLock).get());
  }
}

void require_usage(Oid schema) {
  if (pg::is_admin()) return;
  pg::call([&] {
    aclcheck_error(object_aclcheck(NamespaceRelationId, schema, GetUserId(), ACL_USAGE),
                   OBJECT_SCHEMA, get_namespace_name(schema));
  });
}

void require_privilege(Oid table, AclMode privilege) {
  pg::call([&] {
    aclcheck_error(pg_class_aclcheck(table, GetUserId(), privilege), OBJECT_TABLE,
                   get_rel_name(table));
  });
}

void require_owner(Oid table) {
  if (pg::call(object_ownercheck, RelationRelationId, table, GetUserId())) return;
  pg::call(aclcheck_error, ACLCHECK_NOT_OWNER, OBJECT_TABLE, pg::call(get_rel_name, table));
}

void require_owner_or_admin(Oid table) {
  if (!pg::is_admin()) require_owner(table);
}

void require_all_rows(Oid table) {
  if (pg::call(check_enable_rls, table, InvalidOid, true) != RLS_ENABLED) return;
  throw Error(sqlstate::kInsufficientPrivilege,
              fmt("permission denied for table {}", pg::call(get_rel_name, table)),
              "Row-level security applies, and this concerns all rows.");
}

}  // namespace tarn::metastore
