// UPDATE, DELETE and row locks.
//
// A statement's snapshot is older than its lock. So each of these locks first, then looks at what
// has become of the row since, and reports that; PostgreSQL's own recheck does the rest.
#pragma once

#include "pg/server.h"

#include "model/row_ids.h"

namespace tarn {

struct RowChange {
  Relation relation;
  RowId id;
  CommandId command;
  TM_FailureData* failure;
};

// `crosscheck` is a snapshot that must see the row too, or null.
TM_Result delete_row(const RowChange& change, Snapshot crosscheck, LockWaitPolicy policy,
                     bool moves_to_another_partition);
TM_Result update_row(const RowChange& change, TupleTableSlot* new_row, Snapshot crosscheck,
                     LockWaitPolicy policy, LockTupleMode* mode_taken);

// With `follow_updates`, change.id becomes the id of the newest version.
TM_Result lock_row(RowChange& change, LockTupleMode mode, LockWaitPolicy policy,
                   bool follow_updates);

// The newest version of a row that the snapshot sees, or the row itself.
[[nodiscard]] RowId latest_version(Relation relation, RowId id, Snapshot snapshot);

// When a transaction ends, or a subtransaction gives up its locks.
void forget_settled_deletes() noexcept;

}  // namespace tarn
