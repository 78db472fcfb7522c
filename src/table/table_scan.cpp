#include "table/table_scan.h"

#include "table/generation.h"

namespace tarn {

TableScan::TableScan(Oid table, std::vector<Piece> pieces, std::optional<Attributes> wanted)
    : table_(table), pieces_(std::move(pieces)), wanted_(std::move(wanted)) {
  list_extents(false);
  // An ended piece has ids in common with the one that took its rows, but only one shows each.
  const auto overlap = [](const Extent& a, const Extent& b) { return a.ids.end() > b.ids.first; };
  if (std::ranges::adjacent_find(extents_, overlap) != extents_.end()) list_extents(true);
}

void TableScan::list_extents(bool of_visible_rows_only) {
  extents_.clear();
  for (const Piece& piece : pieces_) {
    const RowIds ids = of_visible_rows_only ? piece.visible_ids().as_runs() : piece.ids;
    for (const Run& run : ids.runs())
      extents_.push_back({run, &piece, *piece.ids.position_of(run.first)});
  }
  std::ranges::sort(extents_, {}, [](const Extent& extent) { return extent.ids.first; });
}

void TableScan::restart(Run ids) {
  range_ = ids;
  current_.reset();
}

bool TableScan::advance(bool forward) {
  while (step(forward)) {
    if (!extent_->piece->hides(id())) return true;
  }
  return false;
}

bool TableScan::step(bool forward) {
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
  TupleDesc descriptor = slot->tts_tupleDescriptor;
  if (!reader_) reader_.emplace(descriptor, wanted_ ? *wanted_ : attributes_of(descriptor));
  ExecClearTuple(slot);
  reader_->read(*extent_->piece, extent_->position + (id() - extent_->ids.first), slot->tts_values,
                slot->tts_isnull);
  store_row(slot, table_, id());
}

void store_row(TupleTableSlot* slot, Oid table, RowId id) {
  ExecStoreVirtualTuple(slot);
  slot->tts_tid = tid_of(id);
  slot->tts_tableOid = table;
}

}  // namespace tarn
