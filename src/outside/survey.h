// Finds the statistics of an outside file, and proves that the engine can read it.
//
// Decoding costs many times as much as copying, so a large file is taken at its footer's word
// wherever that has one.
#pragma once

#include "outside/schema.h"

namespace tarn::outside {

inline constexpr int64_t kLargestDecodedFile = int64_t{64} << 20U;

struct Survey {
  int64_t rows = 0;
  std::vector<FileColumn> columns;  // in the order of the fields
  int64_t memory_bytes = 0;
  // The footer is wrong, or from a writer that ordered bytes as signed. The engine would trust it,
  // and skip rows.
  bool has_misleading_bounds = false;
};

// Throws for a feature that the engine lacks, for damage, and for text with a zero byte.
[[nodiscard]] Survey survey(const File& file, std::span<const Field> fields, int64_t file_bytes);

}  // namespace tarn::outside
