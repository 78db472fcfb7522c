// Lets the hooks pass over ordinary tables, which most statements use alone.
//
// What such a statement pays for a hook is mostly cache misses, not instructions. So the functions
// that run for every statement are marked [[gnu::hot]], which places them together, and leave
// early.
#pragma once

#include "pg/server.h"

namespace tarn::pg {

// Whether it is a heap table that is not temporary, not a partition, and has no children.
[[nodiscard]] bool is_plain_table(Oid relation);

// If not, a look at its range table and conditions needs no walk of the whole tree.
[[nodiscard]] bool has_subqueries(const Query& query);

}  // namespace tarn::pg
