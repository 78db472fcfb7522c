// Giving a table the columns of a description.
#pragma once

#include "node/description.h"

namespace tarn::metastore {

// For CREATE TABLE, without the dropped ones.
[[nodiscard]] std::string columns_sql(const node::ColumnDescriptions& columns);

// Appends the columns that the table lacks, each under its own attribute number, and drops those
// that are dropped. It acts as a superuser.
void complete_columns(Oid table, const node::ColumnDescriptions& columns);

}  // namespace tarn::metastore
