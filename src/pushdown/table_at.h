// Turns calls of metastore.table_at in FROM into scans of their table, which are then planned and
// pushed like any other. A call that is left runs the function, which makes such a query of its
// own.
#pragma once

#include "pg/server.h"

namespace tarn::pushdown {

// True if there was one. The plan then holds for the current role only.
bool expand_table_at(Query* statement);

}  // namespace tarn::pushdown
