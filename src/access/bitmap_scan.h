// Reads the rows that a bitmap of TIDs names.
#pragma once

#include "table/row_finder.h"

namespace tarn::access {

class BitmapScan {
 public:
  BitmapScan(Relation relation, Snapshot snapshot)
      : relation_(relation), finder_(relation, snapshot) {}

  void restart() { next_ = count_; }

  // As the callback scan_bitmap_next_tuple.
  bool next(TBMIterator* bitmap, TupleTableSlot* slot, bool* recheck, uint64* lossy_pages,
            uint64* exact_pages);

 private:
  Relation relation_;
  RowFinder finder_;
  BlockNumber block_ = 0;
  std::array<OffsetNumber, TBM_MAX_TUPLES_PER_PAGE> offsets_{};
  int count_ = 0;
  int next_ = 0;
};

}  // namespace tarn::access
