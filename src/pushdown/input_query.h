// The queries by which PostgreSQL supplies the engine with the rows of other tables.
#pragma once

#include "translate/context.h"

namespace tarn::pushdown {

// Both select the scan's columns under its own conditions. They ask for no privilege: the plan to
// fall back on does that.

// For a FROM item with no lake table in it.
[[nodiscard]] Query* query_for_table(const translate::Scan& scan);

// For a partition or child of a table that also has lake ones.
[[nodiscard]] Query* query_for_leaf(const translate::Scan& scan, Oid leaf);

// One row with the value of an expression that refers to nothing outside itself.
[[nodiscard]] Query* query_for_value(const Expr* expression);

// The tables that can hold rows for the scan: itself, its children, or the partitions whose bounds
// its own conditions leave. They are locked.
[[nodiscard]] std::vector<Oid> leaves_to_read(PlannerInfo* root, const translate::Scan& scan);

}  // namespace tarn::pushdown
