#include "catalog/tables.h"

#include "base/text.h"
#include "catalog/columns.h"
#include "catalog/contents.h"
#include "catalog/proxies.h"
#include "catalog/schemas.h"
#include "catalog/statistics.h"
#include "catalog/storages.h"

namespace tarn::catalog {
namespace {

Lookup by_relation(Oid relation) { return {"tarn_table_pkey", {int64_t{relation}}}; }
Lookup live_version(int64_t table_id) { return {"pga_table_live", {table_id}}; }

std::string qualified_name(Oid relation) {
  return pg::call([&] {
    return quote_qualified_identifier(get_namespace_name(get_rel_namespace(relation)),
                                      get_rel_name(relation));
  });
}

}  // namespace

std::optional<TableEntry> find_table(Oid relation) {
  const CatalogTable registry("tarn_table");
  return registry.last(by_relation(relation)).transform([](const Row& row) {
    return TableEntry{row.number("table_id"), row.text("path")};
  });
}

TableEntry add_table(SnapshotRun& run, Relation relation, const std::string& path) {
  const Oid schema = RelationGetNamespace(relation);
  const int64_t schema_id = ensure_schema(run, schema);
  const std::string name = pg::relation_name(relation);
  run.begin_schema_change(
      "add_table", {{"table_name", qualified_name(relation->rd_id)}, {"storage_name", "default"}});
  const int64_t id = run.new_catalog_id();
  CatalogTable("pga_table")
      .insert({{"table_id", id},
               {"table_uuid", path.substr(0, path.find('/'))},
               {"begin_snapshot", run.snapshot()},
               {"schema_id", schema_id},
               {"table_name", name},
               {"path", path},
               {"storage_id", kDefaultStorageId},
               {"was_evolution", false},
               {"proxy_table_id", create_proxy(ProxyKind::Table, name)}});
  CatalogTable("tarn_table")
      .insert({{"relation", relation->rd_id}, {"table_id", id}, {"path", path}});
  add_table_stats(id);
  run.record(fmt("created_table:{}.{}", enclose(pg::call(get_namespace_name, schema), '"'),
                 enclose(name, '"')));
  add_columns(run, id, relation);
  return {id, path};
}

void drop_proxy_of_table(int64_t table_id) {
  drop_proxy(CatalogTable("pga_table").one(live_version(table_id)).number("proxy_table_id"));
}

void remove_table(SnapshotRun& run, Oid relation) {
  CatalogTable registry("tarn_table");
  CatalogTable versions("pga_table");
  const Row entry = registry.one(by_relation(relation));
  const int64_t id = entry.number("table_id");
  const Row row = versions.one(live_version(id));
  run.begin_schema_change("remove_table", {{"table_name", row.text("table_name")}});
  end_generation(run, id);
  end_columns(run, id);
  versions.update(row, {{"end_snapshot", run.snapshot()}});
  registry.remove(entry);
  run.record("dropped_table", id);
}

void sync_table_names(SnapshotRun& run, const std::vector<Oid>& relations) {
  if (relations.empty()) return;
  struct Rename {
    Oid relation;
    Row row;
    Cells name;
  };
  const CatalogTable registry("tarn_table");
  CatalogTable versions("pga_table");
  std::vector<Rename> renames;
  for (const Oid relation : relations) {
    const Row row =
        versions.one(live_version(registry.one(by_relation(relation)).number("table_id")));
    Cells name{{"schema_id", ensure_schema(run, pg::call(get_rel_namespace, relation))},
               {"table_name", pg::call(get_rel_name, relation)}};
    if (row.has(name)) continue;
    renames.push_back({relation, row, std::move(name)});
  }

  // All old names go first, since tables can swap theirs.
  int64_t snapshot = run.snapshot();
  for (const Rename& rename : renames) versions.update(rename.row, {{"end_snapshot", snapshot++}});
  for (Rename& rename : renames) {
    run.begin_schema_change("rename_table", {{"table_name", rename.row.text("table_name")},
                                             {"new_table_name", qualified_name(rename.relation)}});
    rename.name.emplace_back("begin_snapshot", run.snapshot());
    rename.name.emplace_back("was_evolution", true);
    versions.insert_changed(rename.row, rename.name);
    run.record("altered_table", rename.row.number("table_id"));
  }
}

}  // namespace tarn::catalog
