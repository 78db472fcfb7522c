// Reading single rows: by TID, and for index scans and unique checks.
#include "access/callbacks.h"

extern "C" {
#include <access/transam.h>
}

#include "table/locks.h"
#include "table/row_changes.h"
#include "table/row_finder.h"

namespace tarn::access {
namespace {

using Status = RowFinder::Status;

// A unique check makes one of these for each entry that it meets, so the finder comes only with the
// first MVCC snapshot, and the others use one of the moment.
struct IndexFetch {
  IndexFetchTableData base;
  Snapshot snapshot;
  pg::Owned<RowFinder>* finder;
};

void end_fetch(IndexFetchTableData* data) {
  auto* fetch = reinterpret_cast<IndexFetch*>(data);
  if (fetch->finder != nullptr) fetch->finder->destroy();
  pfree(fetch);
}

// The B-tree's unique check holds a page lock. It only asks whether the row is there, and must
// neither wait nor read a file.
bool holds_page_lock() { return InterruptHoldoffCount > 0; }

bool deliver(RowFinder& finder, Status status, TupleTableSlot* slot, bool* is_dead) {
  if (is_dead != nullptr) *is_dead = status == Status::Dead;
  if (status != Status::Visible) return false;
  if (slot != nullptr && !holds_page_lock()) finder.read(slot);
  return true;
}

// A dirty snapshot also sees the inserts of running transactions.
bool fetch_dirty(Relation relation, RowId id, Snapshot snapshot, TupleTableSlot* slot,
                 bool* is_dead) {
  snapshot->xmin = snapshot->xmax = InvalidTransactionId;
  snapshot->speculativeToken = 0;
  // An uncommitted delete is in another backend too. ON CONFLICT must not skip a row for its sake.
  if (!holds_page_lock()) await_deleters(relation);
  RowFinder finder(relation, snapshot);
  Status status = finder.find(id);
  if (status == Status::Unknown) {
    if (const TransactionId claimant = finder.claimant(id)) {
      if (holds_page_lock()) {
        snapshot->xmin = claimant;  // the B-tree waits for it
        return true;
      }
      // The other callers read the row before they would wait, and it is in another backend.
      pg::call(XactLockTableWait, claimant, nullptr, nullptr, XLTW_None);
    }
    status = finder.find(id);  // it can also have committed between the two look-ups
  }
  return deliver(finder, status, slot, is_dead);
}

bool fetch_once(Relation relation, RowId id, Snapshot snapshot, TupleTableSlot* slot,
                bool* is_dead) {
  if (snapshot->snapshot_type == SNAPSHOT_DIRTY)
    return fetch_dirty(relation, id, snapshot, slot, is_dead);
  RowFinder finder(relation, snapshot);
  // The planner's probe for an index's extreme values takes them from the index.
  const bool wants_row = snapshot->snapshot_type != SNAPSHOT_NON_VACUUMABLE;
  return deliver(finder, finder.find(id), wants_row ? slot : nullptr, is_dead);
}

bool fetch_for_index(IndexFetchTableData* data, ItemPointer tid, Snapshot snapshot,
                     TupleTableSlot* slot, bool* call_again, bool* is_dead) {
  *call_again = false;
  if (is_dead != nullptr) *is_dead = false;
  return pg::entry([&] {
    const RowId id = row_id_of(*tid).value_or(-1);
    if (snapshot->snapshot_type != SNAPSHOT_MVCC)
      return fetch_once(data->rel, id, snapshot, slot, is_dead);
    auto& fetch = *reinterpret_cast<IndexFetch*>(data);
    if (fetch.snapshot != snapshot) {
      const pg::SwitchContext with_the_scan(GetMemoryChunkContext(data));
      if (fetch.finder != nullptr) fetch.finder->destroy();
      fetch.finder = pg::Owned<RowFinder>::make(data->rel, snapshot);
      fetch.snapshot = snapshot;
    }
    RowFinder& finder = fetch.finder->get();
    return deliver(finder, finder.find(id), slot, is_dead);
  });
}

bool fetch_row(Relation relation, ItemPointer tid, Snapshot snapshot, TupleTableSlot* slot) {
  return pg::entry([&] {
    const auto id = row_id_of(*tid);
    if (!id) return false;
    if (snapshot->snapshot_type == SNAPSHOT_ANY) return fetch_any(relation, *id, slot);
    return fetch_once(relation, *id, snapshot, slot, nullptr);
  });
}

bool satisfies_snapshot(Relation relation, TupleTableSlot* slot, Snapshot snapshot) {
  return pg::entry([&] {
    const auto id = row_id_of(slot->tts_tid);
    return id && RowFinder(relation, snapshot).find(*id) == Status::Visible;
  });
}

void find_latest_tid(TableScanDesc scan, ItemPointer tid) {
  pg::entry([&] {
    *tid = tid_of(latest_version(scan->rs_rd, row_id_of(*tid).value_or(0), scan->rs_snapshot));
  });
}

// Tells an index which entries of a full page it may remove. Returns the newest transaction that
// deleted one of their rows, for which a standby's queries must be waited for.
TransactionId find_dead_entries(Relation relation, TM_IndexDeleteOp* request) {
  return pg::entry([&] {
    TransactionId newest = InvalidTransactionId;
    RowFinder finder(relation, SnapshotSelf);
    for (const TM_IndexDelete& entry : std::span(request->deltids, request->ndeltids)) {
      TM_IndexStatus& status = request->status[entry.id];
      if (!status.knowndeletable && !status.promising) continue;
      if (finder.find(row_id_of(entry.tid).value_or(-1)) != Status::Dead) continue;
      status.knowndeletable = true;
      if (TransactionIdIsNormal(finder.deleter()) &&
          TransactionIdFollows(finder.deleter(), newest)) {
        newest = finder.deleter();
      }
    }
    return newest;
  });
}

}  // namespace

void set_fetch_callbacks(TableAmRoutine& routine) {
  routine.index_fetch_begin = [](Relation relation) {
    auto* fetch = static_cast<IndexFetch*>(palloc0(sizeof(IndexFetch)));
    fetch->base.rel = relation;
    return &fetch->base;
  };
  routine.index_fetch_reset = [](IndexFetchTableData*) {};
  routine.index_fetch_end = end_fetch;
  routine.index_fetch_tuple = fetch_for_index;
  routine.index_delete_tuples = find_dead_entries;
  routine.tuple_fetch_row_version = fetch_row;
  routine.tuple_tid_valid = [](TableScanDesc, ItemPointer tid) {
    return row_id_of(*tid).has_value();
  };
  routine.tuple_get_latest_tid = find_latest_tid;
  routine.tuple_satisfies_snapshot = satisfies_snapshot;
}

}  // namespace tarn::access
