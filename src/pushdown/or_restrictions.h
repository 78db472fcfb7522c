// Adds to an OR over several tables what it implies of each, so that the engine filters before it
// joins: (a.x = 1 AND b.y = 1) OR (a.x = 2 AND b.y = 2) implies a.x = 1 OR a.x = 2.
#pragma once

#include "pg/server.h"

namespace tarn::pushdown {

// Changes the query, and returns it.
Query* add_or_restrictions(Query* query);

}  // namespace tarn::pushdown
