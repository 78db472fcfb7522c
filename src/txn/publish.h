// The last step before commit: puts the transaction's changes into the catalog.
#pragma once

#include "pg/server.h"

namespace tarn::txn {

[[nodiscard]] bool has_changes_to_publish();

// Returns the generations of the touched tables that live on after the commit.
[[nodiscard]] std::set<int64_t> publish();

}  // namespace tarn::txn
