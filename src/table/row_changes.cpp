#include "table/row_changes.h"

extern "C" {
#include <access/sysattr.h>
#include <utils/datum.h>
}

#include "table/locks.h"
#include "table/overlays.h"
#include "table/row_finder.h"

namespace tarn {
namespace {

// By generation, for the tables in which this transaction's lock keeps others from deleting.
std::map<int64_t, catalog::DeleteLookup> settled_deletes;

std::optional<Successor> committed_fate(const View& view, RowId id, LockTupleMode mode) {
  if (!view.table) return std::nullopt;
  catalog::DeleteLookup unsettled(*view.generation);
  catalog::DeleteLookup& lookup =
      mode == LockTupleKeyShare
          ? unsettled
          : settled_deletes.try_emplace(*view.generation, *view.generation).first->second;
  return lookup.find(id, nullptr).transform([](catalog::Deletion found) {
    return found.successor;
  });
}

TM_Result report(const RowChange& change, TM_Result result, Successor successor) {
  TM_FailureData& failure = *change.failure;
  failure.ctid = tid_of(successor.is_row() ? successor.id() : change.id);
  if (successor == Successor::in_another_partition()) ItemPointerSetMovedPartitions(&failure.ctid);
  return result;
}

// What stands in the way of changing or locking a row, once the lock is held.
TM_Result check_row(const RowChange& change, LockTupleMode mode) {
  change.failure->xmax = InvalidTransactionId;
  change.failure->cmax = InvalidCommandId;
  const View view(change.relation, nullptr);
  if (const Overlay* overlay = view.overlay()) {
    if (overlay->has_row(change.id) && overlay->inserted_since(change.id, change.command)) {
      return TM_Invisible;
    }
    if (overlay->deletes().all().contains(change.id)) {
      const auto command = overlay->deletes().deleted_since(change.id, change.command);
      if (!command) return TM_Invisible;
      change.failure->xmax = GetCurrentTransactionIdIfAny();
      change.failure->cmax = *command;
      return report(change, TM_SelfModified, Successor::none());
    }
    if (overlay->has_row(change.id)) return TM_Ok;
  }

  const auto successor = committed_fate(view, change.id, mode);
  // A foreign-key check passes over updates that kept the key.
  auto latest = successor;
  while (mode == LockTupleKeyShare && latest && latest->keeps_key()) {
    latest = committed_fate(view, latest->id(), mode);
  }
  if (!latest) return TM_Ok;
  return report(change, *successor == Successor::none() ? TM_Deleted : TM_Updated, *successor);
}

TM_Result prepare_change(const RowChange& change, LockTupleMode mode, Snapshot crosscheck,
                         LockWaitPolicy policy) {
  if (!lock_rows(change.relation, mode, policy)) return TM_BeingModified;
  const TM_Result result = check_row(change, mode);
  if (result != TM_Ok || crosscheck == nullptr ||
      RowFinder(change.relation, crosscheck).find(change.id) == RowFinder::Status::Visible) {
    return result;
  }
  return report(change, TM_Updated, Successor::none());
}

// Whether a column changes that a foreign key could refer to.
bool changes_key(const RowChange& change, TupleTableSlot* new_row) {
  if (!change.relation->rd_rel->relhasindex) return false;
  static const pg::Arena& scratch = *new pg::Arena;
  const auto in_scratch = scratch.reuse();
  const Bitmapset* key =
      pg::call(RelationGetIndexAttrBitmap, change.relation, INDEX_ATTR_BITMAP_KEY);
  if (key == nullptr) return false;
  TupleTableSlot* old_row = pg::call(table_slot_create, change.relation, nullptr);
  fetch_any(change.relation, change.id, old_row);
  return pg::call([&] {
    slot_getallattrs(new_row);
    bool differs = TTS_EMPTY(old_row);
    for (int member = -1; !differs && (member = bms_next_member(key, member)) >= 0;) {
      const int i = member + FirstLowInvalidHeapAttributeNumber - 1;
      const CompactAttribute* column = TupleDescCompactAttr(change.relation->rd_att, i);
      differs = old_row->tts_isnull[i] != new_row->tts_isnull[i] ||
                (!old_row->tts_isnull[i] &&
                 !datum_image_eq(old_row->tts_values[i], new_row->tts_values[i], column->attbyval,
                                 column->attlen));
    }
    ExecDropSingleTupleTableSlot(old_row);
    return differs;
  });
}

}  // namespace

TM_Result delete_row(const RowChange& change, Snapshot crosscheck, LockWaitPolicy policy,
                     bool moves_to_another_partition) {
  const TM_Result result = prepare_change(change, LockTupleExclusive, crosscheck, policy);
  if (result != TM_Ok) return result;
  overlays::of(change.relation)
      .deletes()
      .add(change.id,
           moves_to_another_partition ? Successor::in_another_partition() : Successor::none(),
           change.command);
  return TM_Ok;
}

TM_Result update_row(const RowChange& change, TupleTableSlot* new_row, Snapshot crosscheck,
                     LockWaitPolicy policy, LockTupleMode* mode_taken) {
  const bool has_new_key = changes_key(change, new_row);
  *mode_taken = has_new_key ? LockTupleExclusive : LockTupleNoKeyExclusive;
  const TM_Result result = prepare_change(change, *mode_taken, crosscheck, policy);
  if (result != TM_Ok) return result;
  overlays::insert(change.relation, {&new_row, 1}, change.command);
  overlays::of(change.relation)
      .deletes()
      .add(change.id, Successor::row(*row_id_of(new_row->tts_tid), has_new_key), change.command);
  return TM_Ok;
}

TM_Result lock_row(RowChange& change, LockTupleMode mode, LockWaitPolicy policy,
                   bool follow_updates) {
  change.failure->traversed = false;
  if (!lock_rows(change.relation, mode, policy)) return TM_WouldBlock;
  for (;; pg::check_for_interrupts()) {
    const TM_Result result = check_row(change, mode);
    // The newest version can be one that an earlier command of ours deleted.
    if (result == TM_Invisible && change.failure->traversed) return TM_Deleted;
    if (result != TM_Updated || !follow_updates) return result;
    if (ItemPointerIndicatesMovedPartitions(&change.failure->ctid)) {
      throw Error(sqlstate::kSerializationFailure,
                  "tuple to be locked was already moved to another partition due to concurrent "
                  "update");
    }
    change.id = *row_id_of(change.failure->ctid);
    change.failure->traversed = true;
  }
}

RowId latest_version(Relation relation, RowId id, Snapshot snapshot) {
  const View view(relation, nullptr);
  RowFinder finder(relation, snapshot);
  for (RowId version = id;; pg::check_for_interrupts()) {
    if (finder.find(version) == RowFinder::Status::Visible) return version;
    const Overlay* overlay = view.overlay();
    const auto next = overlay != nullptr && overlay->deletes().all().contains(version)
                          ? overlay->deletes().successor_of(version)
                          : committed_fate(view, version, LockTupleKeyShare);
    if (!next || !next->is_row()) return id;
    version = next->id();
  }
}

void forget_settled_deletes() noexcept { settled_deletes.clear(); }

}  // namespace tarn
