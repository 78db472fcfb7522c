// Removes the history and the files that no running, retained or published snapshot can need.
#pragma once

#include "pg/server.h"

namespace tarn::maintenance {

// Returns the number of data files, which go once the transaction has committed.
int64_t remove_old_history();

// For when no table is left.
void remove_all_history();

}  // namespace tarn::maintenance
