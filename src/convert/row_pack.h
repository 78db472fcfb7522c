// A few rows as heap tuples: the form of small writes, in memory and as an inlined batch.
#pragma once

#include "pg/server.h"

#include "model/row_ids.h"

namespace tarn {

class RowPack {
 public:
  RowPack() = default;
  explicit RowPack(std::string_view serialized);

  [[nodiscard]] int64_t rows() const { return std::ssize(tuples_); }
  [[nodiscard]] size_t memory() const { return memory_; }

  // A format byte, then `widths_` and each tuple, each after its 32-bit length.
  [[nodiscard]] std::string serialize(Run rows) const;

  // All rows must have the same columns.
  void append(TupleTableSlot* slot);
  void truncate(int64_t kept_rows);

  // The values point into the pack, and stay valid as it grows.
  void deform(int64_t row, TupleDesc descriptor, Datum* values, bool* nulls) const;

 private:
  void deform_widened(HeapTuple tuple, TupleDesc descriptor, Datum* values, bool* nulls) const;

  std::string widths_;  // a byte for each column: 2, 4 or 8 if it could be widened, else 0
  std::deque<std::string> tuples_;
  size_t memory_ = 0;
};

}  // namespace tarn
