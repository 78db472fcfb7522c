// For background work, which gives way to users.
#pragma once

#include "pg/server.h"

namespace tarn::pg {

// Whether somebody waits for the object in a mode that conflicts with the one held.
[[nodiscard]] bool is_awaited(const LOCKTAG& tag, LOCKMODE held);
[[nodiscard]] bool is_awaited(Relation relation, LOCKMODE held);

[[noreturn]] inline void give_way() {
  throw Error(sqlstate::kLockNotAvailable, "another command needs the table");
}

}  // namespace tarn::pg
