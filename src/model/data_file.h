// The description of one immutable Parquet file of a table.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "model/column_stats.h"
#include "model/row_ids.h"

namespace tarn {

struct FileColumn {
  Type type;
  ColumnStats stats;
  int64_t bytes = 0;
};

struct DataFile {
  std::string path;
  int64_t bytes = 0;
  uint32_t crc32 = 0;
  RowIds ids;
  // By field id. A column that is younger than the file has no entry.
  std::map<int, FileColumn> columns;

  [[nodiscard]] int64_t rows() const { return ids.size(); }
};

}  // namespace tarn
