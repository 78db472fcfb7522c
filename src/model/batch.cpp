#include "model/batch.h"

#include <algorithm>

namespace tarn {

size_t Block::memory() const {
  size_t bytes = 0;
  for (const Column& column : values) bytes += column.memory();
  for (const Column& column : exact) bytes += column.memory();
  return bytes;
}

void Block::truncate(size_t kept_rows) {
  rows = kept_rows;
  for (Column& column : values) column.resize(rows);
  for (Column& column : exact) column.resize(std::min(rows, column.size()));
}

void Batch::truncate(size_t kept_rows) {
  if (rows_ <= kept_rows) return;
  while (rows_ - blocks_.back().rows > kept_rows) {
    rows_ -= blocks_.back().rows;
    blocks_.pop_back();
    closed_memory_ -= blocks_.back().memory();
  }
  Block& last = blocks_.back();
  last.truncate(last.rows - (rows_ - kept_rows));
  rows_ = kept_rows;
  memory_ = closed_memory_ + last.memory();
}

Block& Batch::open_block() {
  // Wide rows close a block early: growing a large buffer briefly needs three times its size.
  constexpr size_t kBlockBytes = size_t{8} << 20U;
  if (!blocks_.empty() && blocks_.back().rows < kBlockRows &&
      memory_ - closed_memory_ < kBlockBytes) {
    return blocks_.back();
  }
  Block block;
  for (size_t i = 0; i < columns_.size(); ++i) {
    block.values.emplace_back(columns_[i].type);
    block.exact.emplace_back(Type{Kind::Blob});
    if (!blocks_.empty()) block.values[i].reserve_like(blocks_.back().values[i]);
  }
  const size_t closing = blocks_.empty() ? 0 : blocks_.back().memory();
  blocks_.push_back(std::move(block));
  closed_memory_ += closing;
  memory_ = closed_memory_;
  return blocks_.back();
}

}  // namespace tarn
