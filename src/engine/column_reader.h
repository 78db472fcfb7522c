// The rows of brief statements as Tarn's columns.
#pragma once

#include <span>

#include "engine/database.h"
#include "model/column.h"

namespace tarn::engine {

// It runs them on the caller's thread, since a hand-over would take as long as one of them.
class ColumnReader {
 public:
  // Gives a set of columns for each run. The statement's columns have the types, none of which is a
  // list or an interval, and one more of them must count through the runs. Throws EngineError.
  [[nodiscard]] std::vector<std::vector<Column>> read(Database& database, const std::string& sql,
                                                      std::span<const Type> types,
                                                      std::span<const Run> runs);

 private:
  std::shared_ptr<void> permit_;  // from the first statement on, so that all wait only once
};

}  // namespace tarn::engine
