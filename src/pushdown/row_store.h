// A scan's rows with their TIDs, in a tuplestore: past work_mem they go to disk.
#pragma once

#include "table/row_reader.h"

namespace tarn::pushdown {

class RowStore {
 public:
  RowStore(EState* executor, TupleDesc descriptor);

  void append(const TupleTableSlot* slot);

  // For a reader that has read all others. It is left at the end.
  void append_as_read(const TupleTableSlot* slot);

  bool read(bool forward, TupleTableSlot* slot);
  void rewind();
  [[nodiscard]] bool is_at_end() const { return tuplestore_ateof(rows_); }

  // Not the destructor, which also runs after an abort has freed the store.
  void close();

 private:
  int columns_;
  RowBuffer row_;
  Tuplestorestate* rows_ = nullptr;
  TupleTableSlot* stored_ = nullptr;
};

}  // namespace tarn::pushdown
