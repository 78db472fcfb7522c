// Inserting, changing and locking rows.
#include "access/callbacks.h"

extern "C" {
#include <pgstat.h>
}

#include "table/locks.h"
#include "table/overlays.h"
#include "table/row_changes.h"
#include "table/row_finder.h"
#include "txn/changes.h"

namespace tarn::access {
namespace {

RowChange change_of(Relation relation, const ItemPointerData& tid, CommandId command,
                    TM_FailureData* failure) {
  const auto id = row_id_of(tid);
  if (!id) throw Error(sqlstate::kInternalError, "invalid TID for a lake table");
  return {relation, *id, command, failure};
}

LockWaitPolicy policy_of(bool wait) { return wait ? LockWaitBlock : LockWaitSkip; }

void insert_rows(Relation relation, TupleTableSlot** slots, int count, CommandId command,
                 int /*options*/, BulkInsertStateData* /*state*/) {
  pg::entry([&] { overlays::insert(relation, {slots, static_cast<size_t>(count)}, command); });
  pgstat_count_heap_insert(relation, count);
}

void insert_row(Relation relation, TupleTableSlot* slot, CommandId command, int options,
                BulkInsertStateData* state) {
  insert_rows(relation, &slot, 1, command, options, state);
}

// Two upserts that each found the other's unfinished row would wait for each other for ever.
void insert_speculatively(Relation relation, TupleTableSlot* slot, CommandId command, int options,
                          BulkInsertStateData* state, uint32 /*token*/) {
  pg::entry([&] { lock_rows(relation, LockTupleNoKeyExclusive); });
  insert_row(relation, slot, command, options, state);
}

void complete_speculation(Relation relation, TupleTableSlot* slot, uint32 /*token*/,
                          bool succeeded) {
  if (succeeded) return;
  pg::entry([&] {
    Overlay& overlay = overlays::of(relation);
    const RowId id = *row_id_of(slot->tts_tid);
    overlay.deletes().add(id, Successor::none(), *overlay.inserted_since(id, FirstCommandId));
  });
  pgstat_count_heap_delete(relation);
}

void finish_bulk_insert(Relation relation, int /*options*/) {
  if (owner_of(relation) == relation->rd_id) return;
  pg::entry([&] {
    ensure_generation(relation);  // older snapshots must notice even a rewrite that left no rows
    txn::note(txn::Change::Definition, owner_of(relation));
  });
}

TM_Result delete_tuple(Relation relation, ItemPointer tid, CommandId command, Snapshot /*snapshot*/,
                       Snapshot crosscheck, bool wait, TM_FailureData* failure, bool is_moving) {
  const TM_Result result = pg::entry([&] {
    return delete_row(change_of(relation, *tid, command, failure), crosscheck, policy_of(wait),
                      is_moving);
  });
  if (result == TM_Invisible) elog(ERROR, "attempted to delete invisible tuple");
  if (result == TM_Ok) pgstat_count_heap_delete(relation);
  return result;
}

TM_Result update_tuple(Relation relation, ItemPointer tid, TupleTableSlot* slot, CommandId command,
                       Snapshot /*snapshot*/, Snapshot crosscheck, bool wait,
                       TM_FailureData* failure, LockTupleMode* mode, TU_UpdateIndexes* indexes) {
  const TM_Result result = pg::entry([&] {
    return update_row(change_of(relation, *tid, command, failure), slot, crosscheck,
                      policy_of(wait), mode);
  });
  if (result == TM_Invisible) elog(ERROR, "attempted to update invisible tuple");
  if (result == TM_Ok) pgstat_count_heap_update(relation, false, false);
  *indexes = result == TM_Ok ? TU_All : TU_None;
  return result;
}

TM_Result lock_tuple(Relation relation, ItemPointer tid, Snapshot /*snapshot*/,
                     TupleTableSlot* slot, CommandId command, LockTupleMode mode,
                     LockWaitPolicy policy, uint8 flags, TM_FailureData* failure) {
  return pg::entry([&] {
    RowChange change = change_of(relation, *tid, command, failure);
    const TM_Result result =
        lock_row(change, mode, policy, (flags & TUPLE_LOCK_FLAG_FIND_LAST_VERSION) != 0);
    *tid = tid_of(change.id);
    // For a row of its own command, ON CONFLICT asks the slot who wrote it.
    if ((result == TM_Ok || result == TM_Invisible) && !fetch_any(relation, change.id, slot)) {
      throw Error(sqlstate::kDataCorrupted, "a locked row of a lake table is missing");
    }
    return result;
  });
}

}  // namespace

void set_write_callbacks(TableAmRoutine& routine) {
  routine.tuple_insert = insert_row;
  routine.multi_insert = insert_rows;
  routine.finish_bulk_insert = finish_bulk_insert;
  routine.tuple_insert_speculative = insert_speculatively;
  routine.tuple_complete_speculative = complete_speculation;
  routine.tuple_delete = delete_tuple;
  routine.tuple_update = update_tuple;
  routine.tuple_lock = lock_tuple;
}

}  // namespace tarn::access
