// Removing the rows that say what a table was.
#pragma once

#include "catalog/generations.h"

namespace tarn::catalog {

// The table's past can be read from this snapshot on.
[[nodiscard]] int64_t oldest_snapshot(int64_t table_id);

struct PurgeLimit {
  int64_t ended_by;  // the last snapshot that is past retention
  // Whether every running transaction sees what this one committed.
  std::function<bool(TransactionId)> is_past_horizon;
};

[[nodiscard]] bool can_purge(const GenerationEntry& generation, const PurgeLimit& limit);

// Returns the paths, below the table's folder, of the files that no row names any more. Nobody else
// may be purging the table or reading its past.
[[nodiscard]] std::vector<std::string> purge(const GenerationEntry& generation,
                                             const PurgeLimit& limit);

}  // namespace tarn::catalog
