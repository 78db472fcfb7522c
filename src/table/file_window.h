// One row group of a file, decoded as far as it has been needed.
#pragma once

#include "engine/stream.h"
#include "table/file_projection.h"

namespace tarn {

class FileWindow {
 public:
  // The window around `position`. The file must outlive it.
  FileWindow(const DataFile& file, int64_t position, const Attributes& wanted);

  [[nodiscard]] static Run around(const DataFile& file, int64_t position);
  [[nodiscard]] Run positions() const { return positions_; }

  // Columns that were not wanted become NULL. Allocates in the current memory context.
  void read(int64_t position, TupleDesc descriptor, Datum* values, bool* nulls);

  // Decodes the rest, and returns about how much memory the window holds.
  size_t load_all();

 private:
  void load_through(int64_t position);

  const DataFile& file_;
  Run positions_;
  FileProjection projection_;
  std::shared_ptr<engine::Database> database_;  // owns the memory of the chunks
  std::unique_ptr<engine::Stream> stream_;
  std::vector<engine::Chunk> chunks_;
  std::vector<int64_t> ends_;  // the position after each chunk
};

}  // namespace tarn
