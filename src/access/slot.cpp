// A virtual slot that also answers for the system columns.
#include "access/callbacks.h"

#include "table/generation.h"
#include "table/overlays.h"

namespace tarn::access {
namespace {

bool is_own_row(TupleTableSlot* slot) {
  const auto id = row_id_of(slot->tts_tid);
  return id &&
         std::ranges::any_of(overlays::all() | std::views::values, [&](const Overlay& overlay) {
           return overlay.owner() == slot->tts_tableOid && overlay.has_row(*id) &&
                  overlay.inserted_since(*id, FirstCommandId);
         });
}

// Committed rows keep no transaction ids: each reads as a frozen tuple does.
Datum system_column(TupleTableSlot* slot, int number, bool* is_null) {
  *is_null = false;
  if (number != MinTransactionIdAttributeNumber) return 0;
  return is_own_row(slot) ? GetTopTransactionIdIfAny() : FrozenTransactionId;
}

HeapTuple copy_heap_tuple(TupleTableSlot* slot) {
  HeapTuple tuple = TTSOpsVirtual.copy_heap_tuple(slot);
  tuple->t_self = slot->tts_tid;  // ANALYZE sorts its sample by it
  tuple->t_tableOid = slot->tts_tableOid;
  return tuple;
}

}  // namespace

const TupleTableSlotOps* slot_operations() {
  static const TupleTableSlotOps operations = [] {
    TupleTableSlotOps virtual_slot = TTSOpsVirtual;
    virtual_slot.getsysattr = system_column;
    virtual_slot.is_current_xact_tuple = is_own_row;
    virtual_slot.copy_heap_tuple = copy_heap_tuple;
    return virtual_slot;
  }();
  return &operations;
}

}  // namespace tarn::access
