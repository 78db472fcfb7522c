#include "pushdown/row_store.h"

#include "base/bytes.h"

namespace tarn::pushdown {

RowStore::RowStore(EState* executor, TupleDesc descriptor)
    : columns_(descriptor->natts), row_(columns_ + 1) {
  const pg::SwitchContext for_the_query(executor->es_query_cxt);
  pg::call([&] {
    TupleDesc with_tid = CreateTemplateTupleDesc(columns_ + 1);
    for (int number = 1; number <= columns_; ++number) {
      TupleDescCopyEntry(with_tid, number, descriptor, number);
    }
    TupleDescInitEntry(with_tid, static_cast<AttrNumber>(columns_ + 1), "tid", TIDOID, -1, 0);
    stored_ = MakeSingleTupleTableSlot(with_tid, &TTSOpsMinimalTuple);
    rows_ = tuplestore_begin_heap(true, false, work_mem);
  });
}

void RowStore::append(const TupleTableSlot* slot) {
  *std::copy_n(slot->tts_values, columns_, row_.values()) = PointerGetDatum(&slot->tts_tid);
  *std::copy_n(slot->tts_isnull, columns_, row_.nulls()) = false;
  pg::call(tuplestore_putvalues, rows_, stored_->tts_tupleDescriptor, row_.values(), row_.nulls());
}

void RowStore::append_as_read(const TupleTableSlot* slot) {
  // A reader that has run into the end stays there as the store grows.
  if (!is_at_end()) pg::call(tuplestore_advance, rows_, true);
  append(slot);
}

bool RowStore::read(bool forward, TupleTableSlot* slot) {
  return pg::call([&] {
    ExecClearTuple(slot);
    if (!tuplestore_gettupleslot(rows_, forward, false, stored_)) return false;
    slot_getallattrs(stored_);
    std::copy_n(stored_->tts_values, columns_, slot->tts_values);
    std::copy_n(stored_->tts_isnull, columns_, slot->tts_isnull);
    ExecStoreVirtualTuple(slot);
    slot->tts_tid = load<ItemPointerData>(DatumGetPointer(stored_->tts_values[columns_]));
    return true;
  });
}

void RowStore::rewind() { pg::call(tuplestore_rescan, rows_); }

void RowStore::close() {
  pg::call([&] {
    ExecDropSingleTupleTableSlot(stored_);
    tuplestore_end(rows_);
  });
}

}  // namespace tarn::pushdown
