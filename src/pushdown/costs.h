// What reading Parquet costs, in the planner's units.
#pragma once

#include "pg/server.h"

namespace tarn::pushdown {

// Turns the costs of a sequential scan into those of a LakeScan.
void cost_lake_scan(Path* path);

// The least that the engine spends on scanning the table.
[[nodiscard]] Cost engine_scan_cost(Relation table);

// PostgreSQL costs an index scan by the pages that it would read, but a row of a lake table takes a
// row group to decode. Corrects the relation's paths.
void charge_for_lookups(PlannerInfo* root, RelOptInfo* relation);

}  // namespace tarn::pushdown
