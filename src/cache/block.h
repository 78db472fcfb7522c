// The blocks of a cached file: the least that a query without the engine reads.
#pragma once

#include "cache/lookup.h"

namespace tarn::cache {

inline constexpr size_t kRowsInBlock = 1024;

[[nodiscard]] inline size_t blocks_in(const DataFile& file) {
  return (file.rows() + kRowsInBlock - 1) / kRowsInBlock;
}

[[nodiscard]] inline Run positions_of(size_t block, int64_t file_rows) {
  const auto first = static_cast<int64_t>(block * kRowsInBlock);
  return {first, std::min<int64_t>(kRowsInBlock, file_rows - first)};
}

// A column of a file as one bundle has it. It never changes.
struct FileField {
  std::shared_ptr<const Bundle> bundle;
  size_t file_index;
  int id;

  [[nodiscard]] static FileField of(const OpenBundle& open, const DataFile& file, int id) {
    return {open.bundle, *open.bundle->index_of(file), id};
  }
  auto operator<=>(const FileField&) const = default;
};

}  // namespace tarn::cache
