// Custom Scan (LakeScan): one table's projection, filters, pruning and LIMIT in the engine.
#pragma once

#include "pg/server.h"

extern "C" {
#include <nodes/extensible.h>
}

namespace tarn::pushdown {

extern const CustomScanMethods kLakeScanMethods;

// The members of the plan's custom_private. Its custom_exprs are the scan's conditions, after the
// argument of history::point_of() if it has one.
enum LakeScanField : uint8_t { kScanRowLimit, kScanNotPushed, kScanFeedsUpdate, kScanHasPoint };

// Replaces the relation's sequential scan.
void offer_lake_scan(PlannerInfo* root, RelOptInfo* relation);

}  // namespace tarn::pushdown
