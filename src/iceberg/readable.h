// Which stored columns every Iceberg reader takes as Tarn does. Both are allow-lists.
#pragma once

#include <string>

#include "model/type.h"

namespace tarn::iceberg {

// Whether a file's column can be read as the table's, which may have been widened since.
[[nodiscard]] bool reads_as(Type stored, Type column);

// A leaf of an outside file, in the words of the engine's parquet_schema(). Absent ones are empty.
struct ParquetType {
  std::string physical;
  std::string converted;
  std::string logical;
};

// Whether that is a form that Iceberg gives to what Tarn reads as `stored`.
[[nodiscard]] bool is_iceberg_form(const ParquetType& leaf, Type stored);

}  // namespace tarn::iceberg
