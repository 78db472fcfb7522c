#include "metastore/node_tables.h"

extern "C" {
#include <catalog/heap.h>
}

#include "catalog/labels.h"
#include "metastore/ddl.h"
#include "metastore/forwarding.h"
#include "metastore/names.h"
#include "metastore/node_columns.h"
#include "node/remote_table.h"
#include "node/session.h"

namespace tarn::metastore {
namespace {

node::ColumnDescriptions columns_of(Oid table) {
  return node::describe_columns(pg::OpenRelation(table, AccessExclusiveLock).get());
}

std::string name_in(Oid schema, const std::string& name) {
  return fmt("{}.{}", pg::identifier(pg::call(get_namespace_name, schema)), pg::identifier(name));
}

std::string creation_sql(Oid schema, const std::string& name) {
  return fmt("CREATE TABLE {} () USING {}", name_in(schema, name), node::kRemoteMethod);
}

// Whether dropping, renaming and appending columns would do.
bool can_follow_in_place(const node::ColumnDescriptions& own,
                         const node::ColumnDescriptions& wanted) {
  const auto is_kept = [](const auto& pair) {
    const auto& [before, after] = pair;
    return after.is_dropped() || (before.type == after.type && before.typmod == after.typmod &&
                                  before.collation == after.collation);
  };
  return own.size() <= wanted.size() && std::ranges::all_of(std::views::zip(own, wanted), is_kept);
}

// By way of other names, since columns can have taken each other's.
void rename_columns(Oid table, const node::ColumnDescriptions& wanted) {
  std::string aside;
  std::string in_place;
  for (size_t i = 0; const auto& [own, goal] : std::views::zip(columns_of(table), wanted)) {
    const std::string other = pg::identifier(fmt("........tarn.renamed.{}........", i++));
    if (own.name == goal.name) continue;
    const std::string rename = fmt("ALTER TABLE {} RENAME ", pg::qualified_name(table));
    aside += fmt("{}{} TO {};", rename, pg::identifier(own.name), other);
    if (!goal.is_dropped())
      in_place += fmt("{}{} TO {};", rename, other, pg::identifier(goal.name));
  }
  if (!aside.empty()) execute_as_superuser(aside + in_place);
}

void set_missing_values(Oid table, const node::ColumnDescriptions& columns) {
  pg::call(RelationClearMissing, pg::OpenRelation(table, NoLock).get());
  pg::call(CommandCounterIncrement);
  const pg::NeutralSettings neutral;
  for (const node::ColumnDescription& column : columns) {
    if (!column.missing) continue;
    pg::call(SetAttrMissing, table, pg::copy_string(column.name), pg::copy_string(*column.missing));
  }
  pg::call(CommandCounterIncrement);
}

void follow(Oid table, const node::Description& remote) {
  std::string attributes;  // the statements that give back its owner, grants and comment
  if (!can_follow_in_place(columns_of(table), remote.columns)) {
    const pg::NeutralSettings neutral;
    const Oid schema = pg::call(get_rel_namespace, table);
    const std::string name = pg::call(get_rel_name, table);
    attributes = pg::query_text(fmt("SELECT metastore.ownership_sql({}::regclass)", table));
    execute_as_superuser(
        fmt("DROP TABLE {}; {}", pg::qualified_name(table), creation_sql(schema, name)));
    table = pg::call(get_relname_relid, name.c_str(), schema);
  }
  rename_columns(table, remote.columns);
  complete_columns(table, remote.columns);
  set_missing_values(table, remote.columns);
  catalog::set_placement(table, {.remote_id = remote.id});
  if (!attributes.empty()) execute_as_superuser(attributes);
  if (remote.name == pg::call(get_rel_name, table)) return;
  execute_as_superuser(
      fmt("ALTER TABLE {} RENAME TO {}", pg::qualified_name(table), pg::identifier(remote.name)));
}

// Before the catalog server's lock, which is the order of readers: no server could see a deadlock.
// None for a caller whom the catalog server is about to refuse.
std::vector<Oid> lock_remote_tables(const Call& call) {
  call.require_writable();
  node::Session& session = node::Session::for_reading();
  if (session.run("SELECT metastore.is_admin()").at(0).at(0) != "t") return {};
  const std::string id = session.request("node_find", {call.text(0)});
  std::set<Oid> locked;
  for (;;) {  // they can be replaced meanwhile
    std::vector<Oid> tables = node::remote_tables_of(id);
    if (std::ranges::includes(locked, tables)) return tables;
    for (const Oid table : tables) pg::call(LockRelationOid, table, AccessExclusiveLock);
    locked.insert_range(tables);
  }
}

// The remote table that the call may replace, if there is one. A view makes way.
Oid make_way(Oid schema, const std::string& name) {
  const Oid old = pg::call(get_relname_relid, name.c_str(), schema);
  if (pg::call(get_rel_relkind, old) == RELKIND_VIEW)
    execute_as(GetUserId(), "DROP VIEW " + pg::qualified_name(old));
  if (!pg::is_lake_table(old)) return InvalidOid;
  require_owner(old);
  pg::call(LockRelationOid, old, AccessExclusiveLock);
  return node::is_remote(old) ? old : InvalidOid;
}

}  // namespace

void create_view_on_node(const Call& call) {
  call.require_writable();
  const std::string name = parse_table_name(call.text(0)).name;
  const Oid schema = find_schema_or_current(call.text(1));
  Oid table = call.flag(2) ? make_way(schema, name) : InvalidOid;
  const auto remote = node::decode<node::Description>(
      node::Session::for_reading().request("node_open_for_reading", {call.text(0)}));
  if (table == InvalidOid) {
    // The table's grants on the catalog server decide, since each reader has a mapping.
    execute_as(GetUserId(), fmt("{}; GRANT SELECT ON {} TO PUBLIC", creation_sql(schema, name),
                                name_in(schema, name)));
    table = pg::call(get_relname_relid, name.c_str(), schema);
  }
  follow(table, remote);
}

// A source that the node has gets a temporary likeness on the catalog server.
void add_table_from_node(const Call& call) {
  call.require_writable();
  const std::string source = call.text(2);
  const Oid table = names_a_file(source) ? InvalidOid : find_source_table(source, true);
  if (table == InvalidOid) {
    forward_change(call);
    return;
  }
  const pg::OpenRelation relation(table, NoLock);
  node::require_portable_types(relation.get());
  node::ColumnDescriptions columns = node::describe_columns(relation.get());
  node::add_constraints(relation.get(), columns);
  const std::string likeness = "pg_temp." + pg::identifier(pg::relation_name(relation.get()));
  node::Session& session = node::Session::for_changing();
  session.run(fmt("CREATE TABLE {} ({}) USING heap", likeness, columns_sql(columns)));
  forward_with(call, 2, likeness);
  session.run("DROP TABLE " + likeness);
}

void alter_from_node(const Call& call) {
  const std::vector<Oid> tables = lock_remote_tables(call);
  forward_change(call);
  for (const Oid table : tables) follow(table, ask_for_description(node::linked_id(table)));
}

void remove_table_from_node(const Call& call) {
  const std::vector<Oid> tables = lock_remote_tables(call);
  forward_change(call);
  for (const Oid table : tables) {
    if (!call.flag(1) && !call.flag(2)) {
      throw Error(sqlstate::kDependentObjectsExist,
                  fmt("cannot remove the table, since {} shows it", pg::qualified_name(table)), {},
                  "Pass force => true.");
    }
    execute_as_superuser(
        fmt("DROP TABLE {}{}", pg::qualified_name(table), call.flag(2) ? " CASCADE" : ""));
  }
}

}  // namespace tarn::metastore
