#include "access/bitmap_scan.h"

#include <numeric>

extern "C" {
#include <pgstat.h>
}

namespace tarn::access {

bool BitmapScan::next(TBMIterator* bitmap, TupleTableSlot* slot, bool* recheck, uint64* lossy_pages,
                      uint64* exact_pages) {
  for (;; pg::check_for_interrupts()) {
    while (next_ < count_) {
      const RowId id = (block_ * kRowsPerBlock) + offsets_[next_++] - 1;
      if (finder_.find(id) != RowFinder::Status::Visible) continue;
      finder_.read(slot);
      pg::call([&] { pgstat_count_heap_fetch(relation_); });
      return true;
    }
    TBMIterateResult page;
    if (!pg::call(tbm_iterate, bitmap, &page)) return false;
    block_ = page.blockno;
    next_ = 0;
    *recheck = page.recheck;
    ++*(page.lossy ? lossy_pages : exact_pages);
    if (page.lossy) {
      count_ = kRowsPerBlock;
      std::iota(offsets_.begin(), offsets_.end(), FirstOffsetNumber);
    } else {
      count_ = tbm_extract_page_tuple(&page, offsets_.data(), offsets_.size());
    }
  }
}

}  // namespace tarn::access
