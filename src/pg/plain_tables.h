// Lets the hooks pass over ordinary tables, which most statements use alone.
//
// What such a statement pays for a hook is mostly cold code: each call and taken branch, not each
// instruction. So the functions that run for every statement are marked [[gnu::hot]], which places
// them together, call little, and leave by a tail call.
#pragma once

#include "pg/nodes.h"

namespace tarn::pg {

namespace detail {

inline constinit std::array<Oid, 64> known_plain{};

}  // namespace detail

// Whether it is a heap table that is not temporary, not a partition, and has no children.
[[nodiscard]] bool is_plain_table(Oid relation);

// Whether that has lately been found. It cannot fail.
[[nodiscard]] inline bool is_known_plain(Oid relation) {
  return detail::known_plain[relation % detail::known_plain.size()] == relation;
}

// If not, a look at its range table and conditions needs no walk of the whole tree.
[[nodiscard]] inline bool has_subqueries(const Query& query) {
  if (query.hasSubLinks || query.cteList != NIL) return true;
  for (const RangeTblEntry* entry : items<RangeTblEntry>(query.rtable)) {
    if (entry->subquery != nullptr) return true;
  }
  return false;
}

}  // namespace tarn::pg
