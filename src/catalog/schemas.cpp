#include "catalog/schemas.h"

#include "base/text.h"
#include "catalog/proxies.h"
#include "pg/uuid.h"

namespace tarn::catalog {

std::optional<int64_t> find_schema(Oid schema) {
  const CatalogTable registry("tarn_schema");
  return registry.last({"tarn_schema_pkey", {int64_t{schema}}}).transform([](const Row& row) {
    return row.number("schema_id");
  });
}

int64_t add_schema(SnapshotRun& run, Oid schema) {
  const std::string name = pg::call(get_namespace_name, schema);
  const int64_t id = run.new_catalog_id();
  CatalogTable("pga_schema")
      .insert({{"schema_id", id},
               {"schema_uuid", pg::new_uuid()},
               {"begin_snapshot", run.snapshot()},
               {"schema_name", name},
               {"proxy_table_id", create_proxy(ProxyKind::Schema, name)}});
  CatalogTable("tarn_schema").insert({{"namespace", schema}, {"schema_id", id}});
  return id;
}

int64_t ensure_schema(SnapshotRun& run, Oid schema) {
  if (const auto id = find_schema(schema)) return *id;
  const std::string name = pg::call(get_namespace_name, schema);
  run.begin_schema_change("add_schema", {{"schema_name", name}}, schema);
  const int64_t id = add_schema(run, schema);
  run.record("created_schema:" + enclose(name, '"'));
  return id;
}

void sync_schemas(SnapshotRun& run, const std::vector<Oid>& schemas) {
  if (schemas.empty()) return;
  CatalogTable registry("tarn_schema");
  CatalogTable versions("pga_schema");
  std::vector<std::pair<Row, std::string>> renamed;
  for (const Oid schema : schemas) {
    const Row entry = registry.one({"tarn_schema_pkey", {int64_t{schema}}});
    const Row row = versions.one({"pga_schema_live", {entry.number("schema_id")}});
    if (const char* name = pg::call(get_namespace_name, schema)) {
      if (row.text("schema_name") != name) renamed.emplace_back(row, name);
      continue;
    }
    run.begin_schema_change("remove_schema", {{"schema_name", row.text("schema_name")}}, schema);
    versions.update(row, {{"end_snapshot", run.snapshot()}});
    registry.remove(entry);
    drop_proxy(row.number("proxy_table_id"));
    run.record("dropped_schema", row.number("schema_id"));
  }

  // All old names go first, since schemas can swap theirs.
  int64_t snapshot = run.snapshot();
  for (const auto& [row, name] : renamed) versions.update(row, {{"end_snapshot", snapshot++}});
  for (const auto& [row, name] : renamed) {
    run.begin_schema_change("rename_schema",
                            {{"schema_name", row.text("schema_name")}, {"new_schema_name", name}});
    versions.insert_changed(row, {{"begin_snapshot", run.snapshot()}, {"schema_name", name}});
    run.record("altered_schema", row.number("schema_id"));
  }
}

}  // namespace tarn::catalog
