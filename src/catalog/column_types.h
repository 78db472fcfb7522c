// The type names of pga_column, which are DuckLake's, and the PostgreSQL types behind them.
//
// A type that PostgreSQL lacks, such as uint8, is the next wider one with the constraint
// CHECK (metastore.fits(column, 'uint8')). So it follows the column through renames and dumps.
#pragma once

#include "base/decimal.h"
#include "pg/server.h"

namespace tarn::catalog {

struct ColumnType {
  std::string name;
  Oid type = InvalidOid;
  int32 typmod = -1;
  bool is_marked = false;                          // by the constraint
  std::optional<std::pair<Int128, Int128>> range;  // of an integer that is marked
};

// Nothing for a name that is unknown.
[[nodiscard]] std::optional<ColumnType> find_column_type(const std::string& name);

// Whether files with the one type can be read as the other.
[[nodiscard]] bool widens_to(std::string_view from, std::string_view to);

// By attribute number.
[[nodiscard]] std::map<int, std::string> column_types(Relation relation);

struct TypeMark {
  std::string constraint;
  int column;
  std::string type_name;
};
[[nodiscard]] std::vector<TypeMark> type_marks(Relation relation);

}  // namespace tarn::catalog
