#include "metastore/views.h"

#include "catalog/tables.h"
#include "convert/row_encoder.h"
#include "metastore/ddl.h"
#include "metastore/names.h"
#include "txn/changes.h"

namespace tarn::metastore {
namespace {

// After CREATE.
std::string definition(const std::string& view, Oid table) {
  const auto name = [](const Attribute& column) { return pg::identifier(column.field.name); };
  return fmt("VIEW {} WITH (security_invoker = true) AS SELECT {} FROM {}", view,
             join(attributes_of(pg::OpenRelation(table, NoLock)->rd_att), ", ", name),
             pg::qualified_name(table));
}

// The table's grants decide, since the view runs as its caller.
std::string grant_sql(const std::string& view) {
  return fmt("GRANT SELECT, INSERT, UPDATE, DELETE ON {} TO PUBLIC", view);
}

Oid find_view(Oid schema, const std::string& name) {
  return pg::call(get_relname_relid, name.c_str(), schema);
}

void refresh_view_sql(Oid table) {
  const std::vector<Oid> views = catalog::views_of(table);
  if (views.empty()) return;
  txn::defer([table, sql = "CREATE " + definition(pg::qualified_name(views.back()), table)](
                 catalog::SnapshotRun&) {
    if (const auto entry = catalog::find_table(table)) catalog::set_view_sql(entry->id, sql);
  });
}

Oid schema_argument(const std::string& text) {
  if (!text.empty()) return find_schema(parse_identifier(text));
  const List* path = pg::call(fetch_search_path, false);
  if (path != NIL) return linitial_oid(path);
  throw Error(sqlstate::kUndefinedSchema, "no schema has been selected to create in");
}

void create_view(const Call& call) {
  call.require_writable();
  const Oid table = find_lake_table(call.text(0));
  require_privilege(table, ACL_SELECT);
  lock_lake_table(table, AccessShareLock);
  const Oid schema = schema_argument(call.text(1));
  const std::string schema_name = pg::call(get_namespace_name, schema);
  const std::string name = pg::call(get_rel_name, table);
  if (schema == pg::call(get_rel_namespace, table)) {
    notice(NOTICE, fmt("table \"{}\" is itself in schema \"{}\", and needs no view there", name,
                       schema_name));
    return;
  }
  const std::string view = fmt("{}.{}", pg::identifier(schema_name), pg::identifier(name));
  const Oid old = find_view(schema, name);
  const bool replaces = call.flag(2) && pg::call(get_rel_relkind, old) == RELKIND_VIEW;
  const bool is_ours = replaces && std::ranges::contains(catalog::views_of(table), old);
  if (replaces && !is_ours) execute_as(GetUserId(), "DROP VIEW " + view);
  execute_as(GetUserId(), fmt("CREATE {}{}; {}", is_ours ? "OR REPLACE " : "",
                              definition(view, table), grant_sql(view)));
  catalog::mark_view(find_view(schema, name));
  txn::defer([=, sql = "CREATE " + definition(view, table),
              arguments = call.arguments()](catalog::SnapshotRun& run) {
    const auto entry = catalog::find_table(table);
    if (!entry) return;
    run.begin_schema_change("create_view", arguments);
    catalog::set_view_sql(entry->id, sql);
    run.record(is_ours ? fmt("altered_view:{}", entry->id)
                       : fmt("created_view:{}.{}", enclose(schema_name, '"'), enclose(name, '"')));
  });
}

}  // namespace

void rename_views(Oid table, const std::string& new_name) {
  for (const Oid view : catalog::views_of(table)) {
    if (pg::call(get_rel_name, view) == new_name) continue;
    execute_as_superuser(
        fmt("ALTER VIEW {} RENAME TO {}", pg::qualified_name(view), pg::identifier(new_name)));
  }
  refresh_view_sql(table);
}

void rename_view_columns(Oid table, const std::string& column, const std::string& new_name) {
  for (const Oid view : catalog::views_of(table)) {
    if (pg::call(get_attnum, view, column.c_str()) <= 0) continue;
    execute_as_superuser(fmt("ALTER VIEW {} RENAME {} TO {}", pg::qualified_name(view),
                             pg::identifier(column), pg::identifier(new_name)));
  }
  refresh_view_sql(table);
}

void extend_views(Oid table) {
  for (const Oid view : catalog::views_of(table)) {
    execute_as_superuser("CREATE OR REPLACE " + definition(pg::qualified_name(view), table));
  }
  refresh_view_sql(table);
}

void without_views(Oid table, const std::function<void()>& change) {
  struct Dropped {
    Oid schema;
    std::string name;
    std::string qualified_name;
    Oid owner;
  };
  std::vector<Dropped> views;
  for (const Oid view : catalog::views_of(table)) {
    views.push_back({pg::call(get_rel_namespace, view), pg::call(get_rel_name, view),
                     pg::qualified_name(view), pg::relation_owner(view)});
    execute_as_superuser("DROP VIEW " + views.back().qualified_name);
  }
  change();
  for (const auto& [schema, name, view, owner] : views) {
    execute_as_superuser(fmt("CREATE {}; ALTER VIEW {} OWNER TO {}; {}", definition(view, table),
                             view, role_name(owner), grant_sql(view)));
    catalog::mark_view(find_view(schema, name));
  }
  refresh_view_sql(table);
}

TARN_SQL_FUNCTION(create_view)

}  // namespace tarn::metastore
