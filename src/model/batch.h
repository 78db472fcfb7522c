// Rows in columnar form, in blocks that each fill at most one engine vector.
#pragma once

#include <cstddef>
#include <vector>

#include "model/column.h"
#include "model/type.h"

namespace tarn {

inline constexpr size_t kBlockRows = 2048;
inline constexpr size_t kRowGroupRows = 60 * kBlockRows;

struct Block {
  size_t rows = 0;
  std::vector<Column> values;  // by column
  std::vector<Column> exact;   // by column: the *irregular* values, which `values` cannot hold

  [[nodiscard]] size_t memory() const;
  void truncate(size_t kept_rows);
};

class Batch {
 public:
  explicit Batch(std::vector<Field> columns) : columns_(std::move(columns)) {}

  [[nodiscard]] const std::vector<Field>& columns() const { return columns_; }
  [[nodiscard]] const std::vector<Block>& blocks() const { return blocks_; }
  [[nodiscard]] size_t rows() const { return rows_; }
  [[nodiscard]] size_t memory() const { return memory_; }

  // `fill` appends one value to each of block.values, and returns a rough count of the bytes. If it
  // throws, the batch is as before.
  template <typename Fill>
  void append_row(Fill&& fill) {
    Block& block = open_block();
    size_t bytes = 0;
    try {
      bytes = fill(block);
    } catch (...) {
      block.truncate(block.rows);
      throw;
    }
    memory_ += bytes;
    ++block.rows;
    ++rows_;
  }

  void truncate(size_t kept_rows);

 private:
  Block& open_block();

  std::vector<Field> columns_;
  std::vector<Block> blocks_;
  size_t rows_ = 0;
  size_t memory_ = 0;
  size_t closed_memory_ = 0;  // of all blocks but the last
};

}  // namespace tarn
