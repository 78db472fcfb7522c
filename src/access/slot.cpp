// A virtual slot that also answers for the system columns.
#include "access/callbacks.h"

namespace tarn::access {
namespace {

// Rows keep no transaction ids: each reads as a frozen tuple does.
Datum system_column(TupleTableSlot* /*slot*/, int number, bool* is_null) {
  *is_null = false;
  return number == MinTransactionIdAttributeNumber ? FrozenTransactionId : 0;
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
    virtual_slot.copy_heap_tuple = copy_heap_tuple;
    return virtual_slot;
  }();
  return &operations;
}

}  // namespace tarn::access
