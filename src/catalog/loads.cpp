#include "catalog/loads.h"

namespace tarn::catalog {

std::vector<Load> list_loads(int64_t first, int64_t last) {
  std::vector<Load> loads;
  CatalogTable("tarn_load")
      .scan({.index = "tarn_load_pkey", .at_most = last, .at_least = first}, [&](const Row& row) {
        loads.push_back({row.number("table_id"), row.number("generation"),
                         IdSet::deserialize(row.text("row_ids"))});
      });
  return loads;
}

void add_load(SnapshotRun& run, int64_t table_id, int64_t generation, const RowIds& ids) {
  IdSet loaded;
  loaded.add(ids);
  CatalogTable("tarn_load")
      .insert({{"snapshot_id", run.snapshot()},
               {"table_id", table_id},
               {"generation", generation},
               {"row_ids", loaded.serialize()}});
}

}  // namespace tarn::catalog
