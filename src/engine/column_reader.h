// The rows of a brief statement as Tarn's columns.
#pragma once

#include <span>

#include "engine/database.h"
#include "model/column.h"

namespace tarn::engine {

// Gives a set of columns for each run. The statement's columns have the types, none of which is a
// list or an interval, and one more of them must count through the runs. Throws EngineError.
//
// It runs on the caller's thread, since a hand-over would take as long as the statement.
[[nodiscard]] std::vector<std::vector<Column>> read_columns(Database& database,
                                                            const std::string& sql,
                                                            std::span<const Type> types,
                                                            std::span<const Run> runs);

}  // namespace tarn::engine
