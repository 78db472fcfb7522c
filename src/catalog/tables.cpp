#include "catalog/tables.h"

#include "base/text.h"
#include "catalog/catalog_server.h"
#include "catalog/columns.h"
#include "catalog/contents.h"
#include "catalog/generations.h"
#include "catalog/partitions.h"
#include "catalog/proxies.h"
#include "catalog/schemas.h"
#include "catalog/statistics.h"
#include "catalog/storages.h"

namespace tarn::catalog {
namespace {

Lookup by_relation(Oid relation) { return {"tarn_table_pkey", {int64_t{relation}}}; }
Lookup live_version(int64_t table_id) { return {"pga_table_live", {table_id}}; }

Lookup by_id(int64_t table_id) { return {"tarn_table_table_id_key", {table_id}}; }

void note_outside_storages() {
  bool is_any_outside = false;
  CatalogTable("tarn_table").scan({"tarn_table_pkey"}, ForwardScanDirection, [&](const Row& row) {
    is_any_outside = row.number("storage_id") != kDefaultStorageId;
    return !is_any_outside;
  });
  set_uses_outside_storages(is_any_outside);
}

}  // namespace

std::optional<TableEntry> find_table(Oid relation) {
  const CatalogTable registry("tarn_table");
  return registry.last(by_relation(relation)).transform([](const Row& row) {
    return TableEntry{row.number("table_id"), row.text("path"),
                      storage_with_id(row.number("storage_id")), row.number("begin_snapshot"),
                      row.flag("was_converted")};
  });
}

TableEntry table_with_id(int64_t table_id) {
  const pg::FreshSnapshot now;
  const CatalogTable versions("pga_table", now.get());
  const Row row = versions.one({"pga_table_pkey", {table_id}});
  return {table_id, row.text("path"), storage_with_id(row.number("storage_id"))};
}

Oid relation_of(int64_t table_id) {
  const CatalogTable registry("tarn_table");
  const auto row = registry.last(by_id(table_id));
  return row ? row->number("relation") : InvalidOid;
}

Oid relation_with_proxy(int64_t proxy_id) {
  const CatalogTable versions("pga_table");
  const auto row = versions.last({"pga_table_proxy_table_id_idx", {proxy_id}});
  return row ? relation_of(row->number("table_id")) : InvalidOid;
}

Oid relation_with_path(const std::string& path) {
  const pg::FreshSnapshot now;
  const CatalogTable versions("pga_table", now.get());
  const auto row = versions.last({"pga_table_path_idx", {path}});
  return row ? relation_of(row->number("table_id")) : InvalidOid;
}

std::vector<Oid> list_relations() {
  std::vector<Oid> relations;
  CatalogTable("tarn_table").scan({"tarn_table_table_id_key"}, [&](const Row& row) {
    relations.push_back(row.number("relation"));
  });
  return relations;
}

TableEntry add_table(SnapshotRun& run, Relation relation, const std::string& path,
                     bool was_converted) {
  if (is_node()) {
    throw Error(
        sqlstate::kFeatureNotSupported,
        fmt("a compute node cannot have lake table \"{}\" of its own", pg::relation_name(relation)),
        {}, "Create it on the catalog server with metastore.add_table(), or make it temporary.");
  }
  const Placement placement = placement_of(relation->rd_id);
  const int64_t storage = storage_id(placement.storage);
  const Oid schema = RelationGetNamespace(relation);
  const int64_t schema_id = ensure_schema(run, schema);
  const std::string name = pg::relation_name(relation);
  run.begin_schema_change(
      "add_table",
      {{"table_name", pg::qualified_name(relation->rd_id)}, {"storage_name", placement.storage}},
      relation->rd_id);
  const int64_t id = run.new_catalog_id();
  CatalogTable("pga_table")
      .insert({{"table_id", id},
               {"table_uuid", path.substr(0, path.find('/'))},
               {"begin_snapshot", run.snapshot()},
               {"schema_id", schema_id},
               {"table_name", name},
               {"path", path},
               {"storage_id", storage},
               {"was_evolution", false},
               {"proxy_table_id", create_proxy(ProxyKind::Table, name)}});
  CatalogTable("tarn_table")
      .insert({{"relation", relation->rd_id},
               {"table_id", id},
               {"path", path},
               {"storage_id", storage},
               {"begin_snapshot", run.snapshot()},
               {"was_converted", was_converted}});
  if (storage != kDefaultStorageId) set_uses_outside_storages(true);
  add_table_stats(id);
  run.record(fmt("created_table:{}.{}", enclose(pg::call(get_namespace_name, schema), '"'),
                 enclose(name, '"')));
  add_columns(run, id, relation);
  sync_partition_keys(run, id, placement.partition_keys);
  return *find_table(relation->rd_id);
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
  run.begin_schema_change("remove_table", {{"table_name", row.text("table_name")}}, relation);
  end_generation(run, *find_table(relation));
  end_partition_keys(run, id);
  end_columns(run, id);
  versions.update(row, {{"end_snapshot", run.snapshot()}});
  registry.remove(entry);
  if (entry.number("storage_id") != kDefaultStorageId) note_outside_storages();
  run.record(row.is_null("view_sql") ? fmt("dropped_table:{}", id)
                                     : fmt("dropped_table:{0},dropped_view:{0}", id));
}

void sync_placement(SnapshotRun& run, Oid relation) {
  const Placement placement = placement_of(relation);
  CatalogTable registry("tarn_table");
  const Row entry = registry.one(by_relation(relation));
  const int64_t id = entry.number("table_id");
  if (const Cell storage{"storage_id", storage_id(placement.storage)}; !entry.has({storage})) {
    run.begin_schema_change("set_storage", {{"table_name", pg::qualified_name(relation)},
                                            {"storage_name", placement.storage}});
    CatalogTable versions("pga_table");
    const Row row = versions.one(live_version(id));
    versions.update(row, {{"end_snapshot", run.snapshot()}});
    versions.insert_changed(row, {{"begin_snapshot", run.snapshot()}, storage});
    registry.update(entry, {storage});
    note_outside_storages();
    run.record("altered_table", id);
  }
  sync_partition_keys(run, id, placement.partition_keys);
}

void set_view_sql(int64_t table_id, const std::optional<std::string>& sql) {
  CatalogTable versions("pga_table");
  versions.update(versions.one(live_version(table_id)), {{"view_sql", sql}});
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
    run.begin_schema_change("rename_table",
                            {{"table_name", rename.row.text("table_name")},
                             {"new_table_name", pg::qualified_name(rename.relation)}},
                            rename.relation);
    rename.name.emplace_back("begin_snapshot", run.snapshot());
    rename.name.emplace_back("was_evolution", true);
    versions.insert_changed(rename.row, rename.name);
    run.record("altered_table", rename.row.number("table_id"));
  }
}

}  // namespace tarn::catalog
