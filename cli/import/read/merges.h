// The cells of a sheet that are merged with those below them.
#pragma once

#include <cstdint>
#include <vector>

#include "import/read/xml_part.h"

namespace tarn::cli::importing {

struct Merge {
  int64_t first_row;  // from 1
  int64_t last_row;
  size_t column;  // from 1
};

// From 1, of a reference such as AB12; 0 if it has no letter.
[[nodiscard]] size_t column_of(std::string_view reference);

// By first row. A sheet lists them after all its cells, so this takes a pass of its own.
[[nodiscard]] std::vector<Merge> read_merges(const ZipFile& zip, const std::string& part);

}  // namespace tarn::cli::importing
