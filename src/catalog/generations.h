// tarn_generation: which generation of rows a table had when.
#pragma once

#include "catalog/tables.h"

namespace tarn::catalog {

struct GenerationEntry {
  int64_t id;
  int64_t table_id;
  Span span;
};

// Oldest first. Of all tables, unless one is given.
[[nodiscard]] std::vector<GenerationEntry> list_generations(std::optional<int64_t> table_id,
                                                            Snapshot snapshot);
[[nodiscard]] bool is_generation_visible(int64_t generation, Snapshot snapshot);
// Without a snapshot it needs the commit lock, as all below do.
[[nodiscard]] std::optional<int64_t> live_generation(int64_t table_id,
                                                     Snapshot snapshot = SnapshotSelf);

void begin_generation(SnapshotRun& run, int64_t table_id, int64_t generation);
// Ends all of the table's rows, as part of the run's next snapshot.
void end_generation(SnapshotRun& run, const TableEntry& table);

}  // namespace tarn::catalog
