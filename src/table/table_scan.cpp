#include "table/table_scan.h"

#include "table/contents.h"
#include "table/generation.h"

namespace tarn {

TableScan::TableScan(Relation relation, Snapshot snapshot)
    : table_(relation->rd_id), pieces_(list_pieces(relation, snapshot)) {
  for (const Piece& piece : pieces_) {
    int64_t start = 0;
    for (const Run& ids : piece.ids.runs()) {
      for (const Run& visible : piece.visible) {
        const int64_t first = std::max(visible.first, start);
        const int64_t end = std::min(visible.end(), start + ids.count);
        if (first < end)
          extents_.push_back({{ids.first + first - start, end - first}, &piece, first});
      }
      start += ids.count;
    }
  }
  std::ranges::sort(extents_, {}, [](const Extent& extent) { return extent.ids.first; });
}

void TableScan::restart(Run ids) {
  range_ = ids;
  current_.reset();
}

bool TableScan::advance(bool forward) {
  RowId wanted = forward ? range_.first : range_.end() - 1;
  if (current_) wanted = *current_ + (forward ? 1 : -1);
  current_.reset();
  if (extent_ == nullptr || !extent_->ids.contains(wanted)) {
    auto found = std::ranges::upper_bound(extents_, wanted, {},
                                          [](const Extent& extent) { return extent.ids.end(); });
    if (!forward && (found == extents_.end() || found->ids.first > wanted)) {
      found = found == extents_.begin() ? extents_.end() : found - 1;
    }
    if (found == extents_.end()) return false;
    extent_ = &*found;
    wanted = std::clamp(wanted, extent_->ids.first, extent_->ids.end() - 1);
  }
  if (range_.contains(wanted)) current_ = wanted;
  return current_.has_value();
}

void TableScan::read(TupleTableSlot* slot) {
  // During a rewrite only the slot knows the old columns.
  if (!reader_) reader_.emplace(slot->tts_tupleDescriptor);
  const RowId id = current_.value_or(0);
  pg::call(ExecClearTuple, slot);
  reader_->read(*extent_->piece, extent_->position + (id - extent_->ids.first), slot->tts_values,
                slot->tts_isnull);
  ExecStoreVirtualTuple(slot);
  slot->tts_tid = tid_of(id);
  slot->tts_tableOid = table_;
}

}  // namespace tarn
