// Makes the next version of a publication, if the table has changed since the last.
#pragma once

#include "txn/changes.h"

namespace tarn::publishing {

// The table itself and all that inherit from it, whether lake tables or not. None is locked.
[[nodiscard]] std::vector<Oid> family_of(Oid table);

// From what has been committed, which this transaction must not be about to change. The table must
// be locked. Returns what the commit must do. See maintenance::Policy for `yields`.
[[nodiscard]] std::vector<txn::Step> renew(Oid table, bool yields);

}  // namespace tarn::publishing
