// The row-at-a-time scan: every visible row of some pieces, in the order of row ids.
#pragma once

#include "table/row_reader.h"

namespace tarn {

class TableScan {
 public:
  // Reads all columns unless told which.
  TableScan(Oid table, std::vector<Piece> pieces, std::optional<Attributes> wanted = std::nullopt);

  // Limits the scan to these ids, and starts it again.
  void restart(Run ids = {0, INT64_MAX});

  // Moves to the next or previous row. After the last, it starts again from either end.
  bool advance(bool forward);

  [[nodiscard]] RowId id() const { return *current_; }

  // Puts the current row in the slot, where it is valid until the next call.
  void read(TupleTableSlot* slot);

 private:
  // Rows with consecutive ids and positions.
  struct Extent {
    Run ids;
    const Piece* piece;
    int64_t position;
  };

  void list_extents(bool of_visible_rows_only);
  bool step(bool forward);

  Oid table_;
  std::vector<Piece> pieces_;
  std::optional<Attributes> wanted_;
  std::vector<Extent> extents_;  // by id
  Run range_{0, INT64_MAX};
  std::optional<RowId> current_;
  const Extent* extent_ = nullptr;  // of the current row
  std::optional<RowReader> reader_;
};

// Marks the values that have been put in a cleared slot as this row of this table.
void store_row(TupleTableSlot* slot, Oid table, RowId id);

}  // namespace tarn
