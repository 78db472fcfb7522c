// The columns of an outside file, in Tarn's types.
#pragma once

#include <span>
#include <vector>

#include "model/data_file.h"
#include "outside/file.h"

namespace tarn::outside {

struct Field {
  std::string name;
  std::string engine_type;
  std::string catalog_type;  // as in pga_column, which knows more types than `type` does
  Type type;                 // what its values are read as
  OutsideColumn source;
  Run leaves;  // its columns in the file's metadata
};

[[nodiscard]] std::vector<Field> read_schema(const File& file);

[[nodiscard]] OutsideSchema summarize(std::span<const Field> fields);

}  // namespace tarn::outside
