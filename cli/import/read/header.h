// Finds the header among the first rows of a sheet or of separated text.
//
// A row is data if it has a number, a date or a boolean where the later rows do. The header is the
// fullest row above the data, and whatever is above it is a title.
#pragma once

#include <span>

#include "import/read/reader.h"

namespace tarn::cli::importing {

// One that is not empty.
struct SampleRow {
  int64_t line = 0;
  bool follows_gap = false;
  std::vector<std::string> cells;
  std::optional<Fault> fault;
};

// An index into `rows`. Refuses if none looks like a header.
[[nodiscard]] size_t find_header(std::span<const SampleRow> rows);

// Whether the first of the rows below the header has words where only numbers or dates follow, as a
// row of units or a second header does.
[[nodiscard]] bool starts_with_labels(std::span<const SampleRow> body);

}  // namespace tarn::cli::importing
