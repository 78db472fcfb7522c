// The description of one immutable Parquet file of a table.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/column_stats.h"
#include "model/row_ids.h"

namespace tarn {

// Where a column is in an outside file, whose field ids mean nothing here.
struct OutsideColumn {
  // How the engine's value becomes one of the stored type. The catalog keeps the letter.
  enum class Reading : char {
    Cast = 'c',
    Json = 'j',
    Geometry = 'g',
    Int96 = 't',
    Interval = 'i',
    Utc = 'u',
    JsonInUtc = 'z'
  };

  int position = 0;
  Reading reading = Reading::Cast;

  bool operator==(const OutsideColumn&) const = default;
};

struct FileColumn {
  Type type;
  ColumnStats stats;
  int64_t bytes = 0;
  std::optional<OutsideColumn> outside;
};

// Equal for outside files whose columns have the same names and types.
struct OutsideSchema {
  int64_t fingerprint = 0;
  int columns = 0;

  bool operator==(const OutsideSchema&) const = default;
};

// The text of each partition key of a file, or NULL.
using PartitionValues = std::vector<std::optional<std::string>>;

struct DataFile {
  std::string path;
  int64_t bytes = 0;
  uint32_t crc32 = 0;
  RowIds ids;
  // By field id. A column that is younger than the file has no entry.
  std::map<int, FileColumn> columns;
  int64_t id = 0;            // 0 until it is published
  int64_t memory_bytes = 0;  // about what its rows take in a write buffer
  PartitionValues partition;
  std::optional<OutsideSchema> outside_schema;

  [[nodiscard]] int64_t rows() const { return ids.size(); }
};

struct WriteOptions {
  std::string compression = "zstd";
  int compression_level = 3;
  int64_t row_group_rows = kRowGroupRows;
};

}  // namespace tarn
