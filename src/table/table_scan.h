// The row-at-a-time scan: every row that a snapshot sees, in the order of row ids.
#pragma once

#include "table/row_reader.h"

namespace tarn {

class TableScan {
 public:
  TableScan(Relation relation, Snapshot snapshot);

  // Limits the scan to these ids, and starts it again.
  void restart(Run ids = {0, INT64_MAX});

  // Moves to the next or previous row. After the last, it starts again from either end.
  bool advance(bool forward);

  // Puts the current row in the slot, where it is valid until the next call.
  void read(TupleTableSlot* slot);

 private:
  // Visible rows with consecutive ids and positions.
  struct Extent {
    Run ids;
    const Piece* piece;
    int64_t position;
  };

  Oid table_;
  std::vector<Piece> pieces_;
  std::vector<Extent> extents_;  // by id
  Run range_{0, INT64_MAX};
  std::optional<RowId> current_;
  const Extent* extent_ = nullptr;  // of the current row
  std::optional<RowReader> reader_;
};

}  // namespace tarn
