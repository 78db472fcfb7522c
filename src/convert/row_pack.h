// A few rows as heap tuples: the form of small writes, in memory and as an inlined batch.
#pragma once

#include "pg/server.h"

namespace tarn {

class RowPack {
 public:
  RowPack() = default;
  explicit RowPack(std::string_view serialized);

  [[nodiscard]] int64_t rows() const { return std::ssize(tuples_); }
  [[nodiscard]] size_t memory() const { return memory_; }

  // A format byte, then each tuple after its 32-bit length.
  [[nodiscard]] std::string serialize() const;

  void append(TupleTableSlot* slot);
  void truncate(int64_t kept_rows);

  // The values point into the pack, and stay valid as it grows.
  void deform(int64_t row, TupleDesc descriptor, Datum* values, bool* nulls) const;

 private:
  std::deque<std::string> tuples_;
  size_t memory_ = 0;
};

}  // namespace tarn
