// The snapshots that time travel can reach: the last of each run, within tarn.history_retention.
//
// The past does not change, so it is read under a fresh snapshot at any isolation level.
#pragma once

#include "catalog/tables.h"
#include "pg/moment.h"

namespace tarn::history {

// Of a bigint, timestamptz or text argument. Throws for NULL.
[[nodiscard]] Moment moment_of(Oid type, NullableDatum argument);

// Throws for a moment that cannot be reached.
[[nodiscard]] int64_t snapshot_at(Moment moment);

// Keeps the table's history from that snapshot on, for the transaction. Throws if it is gone.
// Nothing for a table that this transaction has created.
std::optional<catalog::TableEntry> hold_history(Relation relation, int64_t snapshot);

// The last snapshot that is older than tarn.history_retention, or -1.
[[nodiscard]] int64_t last_past_retention();

}  // namespace tarn::history
