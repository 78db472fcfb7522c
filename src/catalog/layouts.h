// The history of how a table's columns are stored.
//
// Within a generation, today's columns can read every row. A rewrite changes types and forgets the
// defaults that columns were added with, so rows from before it need the columns of their time, and
// then those that each ALTER TABLE since has left.
#pragma once

#include "catalog/snapshot_run.h"

namespace tarn::catalog {

// The columns as they are now, and the time zone under which a statement has just cast to them.
[[nodiscard]] std::string capture_layout(TupleDesc descriptor);

// After all other snapshots that the run makes of the table. Oldest first.
void record_layouts(const SnapshotRun& run, int64_t table_id,
                    std::span<const std::string> captured);

struct Layout {
  TupleDesc columns;
  std::string time_zone;
};

// The layout in which a generation ended, and then all later ones. In the current memory context.
[[nodiscard]] std::vector<Layout> layouts_since(int64_t table_id, int64_t end_of_generation);

}  // namespace tarn::catalog
