#include "catalog/generations.h"

#include "catalog/contents.h"
#include "catalog/deletes.h"

namespace tarn::catalog {
namespace {

constexpr const char* kGenerationTable = "tarn_generation";

Lookup live_of(int64_t table_id) { return {"tarn_generation_live", {table_id}}; }

}  // namespace

std::vector<GenerationEntry> list_generations(std::optional<int64_t> table_id, Snapshot snapshot) {
  Lookup lookup{"tarn_generation_table"};
  if (table_id) lookup.keys.emplace_back(*table_id);
  std::vector<GenerationEntry> generations;
  CatalogTable(kGenerationTable, snapshot).scan(lookup, [&](const Row& row) {
    generations.push_back({row.number("generation"), row.number("table_id"), Span::of(row)});
  });
  return generations;
}

bool is_generation_visible(int64_t generation, Snapshot snapshot) {
  const CatalogTable generations(kGenerationTable, snapshot);
  return generations.last({"tarn_generation_pkey", {generation}}).has_value();
}

std::optional<int64_t> live_generation(int64_t table_id, Snapshot snapshot) {
  const CatalogTable generations(kGenerationTable, snapshot);
  return generations.last(live_of(table_id)).transform([](const Row& row) {
    return row.number("generation");
  });
}

void begin_generation(SnapshotRun& run, int64_t table_id, int64_t generation) {
  CatalogTable(kGenerationTable)
      .insert(
          {{"generation", generation}, {"table_id", table_id}, {"begin_snapshot", run.snapshot()}});
}

void end_generation(SnapshotRun& run, const TableEntry& table) {
  CatalogTable generations(kGenerationTable);
  const auto live = generations.last(live_of(table.id));
  if (!live) return;
  const int64_t generation = live->number("generation");
  generations.update(*live, {{"end_snapshot", run.snapshot()}});
  end_stored(run, table.id, generation, list_files(table, generation, SnapshotSelf));
  end_stored(run, table.id, generation, list_batches(table, generation, SnapshotSelf));
  end_deletes(run, generation);
  clear_table_stats(table.id);
}

}  // namespace tarn::catalog
