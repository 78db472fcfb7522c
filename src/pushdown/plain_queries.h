// A quick look that spares most statements on heap tables all further ones.
#pragma once

#include "pg/server.h"

namespace tarn::pushdown {

// Whether it reads only plain tables, and calls no function that table_at.h or bucket_bounds.h
// could be looking for.
[[nodiscard]] bool is_plain_query(Query* query);

}  // namespace tarn::pushdown
