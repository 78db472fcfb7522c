// The Parquet type of each column of a query.
#pragma once

#include "db/streams.h"
#include "model/type.h"

namespace tarn::cli::exporting {

// Text, if it has no exact one. A numeric that declares no fitting precision is NumericText.
[[nodiscard]] Type type_of(const db::ResultColumn& column);

// With names that differ. If a numeric declares no precision, this runs the query to find one.
[[nodiscard]] std::vector<Field> fields_of(db::Connection& connection, const std::string& query);

}  // namespace tarn::cli::exporting
