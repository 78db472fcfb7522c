// How the columns of an outside file meet those of a table.
#pragma once

#include "catalog/column_types.h"
#include "outside/schema.h"

namespace tarn::metastore {

// The type that add_table gives the field's column.
[[nodiscard]] catalog::ColumnType column_type_for(const outside::Field& field);

// Throws unless the fields match the table's columns in number, order, name and type. Returns the
// table's columns under the types that the file's values have before any cast or check: text for a
// varchar(5) or a json, say.
[[nodiscard]] TupleDesc match_columns(Relation relation, std::span<outside::Field> fields,
                                      const std::string& file_name);

// As the server stores it: in its encoding, and cut to length.
[[nodiscard]] std::string column_name_of(const outside::Field& field);

}  // namespace tarn::metastore
