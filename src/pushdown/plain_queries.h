// A quick look that spares most statements on heap tables all further ones.
#pragma once

#include "pg/server.h"

namespace tarn::pushdown {

// Whether it reads only plain tables, and calls no function that table_at.h or bucket_bounds.h
// could be looking for.
[[nodiscard]] bool is_plain_query(Query* query);

// The same for most queries, and false for the rest. It cannot fail.
[[nodiscard]] bool is_plain_at_a_glance(const Query& query);

}  // namespace tarn::pushdown
