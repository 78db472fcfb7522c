#include "catalog/partitions.h"

#include "catalog/columns.h"

namespace tarn::catalog {
namespace {

Lookup live_keys(int64_t table_id) { return {"pga_partition_info_live", {table_id}}; }

std::vector<int64_t> key_column_ids(int64_t table_id) {
  std::vector<int64_t> ids;
  const CatalogTable infos("pga_partition_info");
  const auto info = infos.last(live_keys(table_id));
  if (!info) return ids;
  CatalogTable("pga_partition_column")
      .scan({"pga_partition_column_pkey", {info->number("partition_id")}},
            [&](const Row& row) { ids.push_back(row.number("column_id")); });
  return ids;
}

}  // namespace

void sync_partition_keys(SnapshotRun& run, int64_t table_id, const std::vector<int>& keys) {
  const ColumnIds all = column_ids(table_id);
  std::vector<int64_t> wanted;
  for (const int key : keys) wanted.push_back(all.at(key));
  if (wanted == key_column_ids(table_id)) return;
  end_partition_keys(run, table_id);
  if (!wanted.empty()) {
    const int64_t id = run.new_catalog_id();
    CatalogTable("pga_partition_info")
        .insert({{"partition_id", id}, {"begin_snapshot", run.snapshot()}, {"table_id", table_id}});
    CatalogTable columns("pga_partition_column");
    for (int64_t index = 0; const int64_t column : wanted) {
      columns.insert({{"partition_id", id},
                      {"column_id", column},
                      {"table_id", table_id},
                      {"partition_key_index", index++}});
    }
  }
  run.record("altered_table", table_id);
}

void end_partition_keys(SnapshotRun& run, int64_t table_id) {
  CatalogTable infos("pga_partition_info");
  if (const auto info = infos.last(live_keys(table_id))) {
    infos.update(*info, {{"end_snapshot", run.snapshot()}});
  }
}

PartitionValues read_partition_values(int64_t file_id, Snapshot snapshot) {
  PartitionValues values;
  CatalogTable("pga_partition_value", snapshot)
      .scan({"pga_partition_value_pkey", {file_id}},
            [&](const Row& row) { values.push_back(row.optional_text("partition_value")); });
  return values;
}

void add_partition_values(int64_t table_id, int64_t file_id, const PartitionValues& values) {
  CatalogTable table("pga_partition_value");
  for (int64_t index = 0; const auto& value : values) {
    table.insert({{"data_file_id", file_id},
                  {"table_id", table_id},
                  {"partition_key_index", index++},
                  {"partition_value", value}});
  }
}

}  // namespace tarn::catalog
