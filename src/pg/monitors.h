// Who may see what others do: admins, and as in pg_stat_activity the members of pg_read_all_stats.
#pragma once

#include "pg/admin.h"

extern "C" {
#include <catalog/pg_authid.h>
}

namespace tarn::pg {

[[nodiscard]] inline bool is_monitor() {
  return is_admin() || call(has_privs_of_role, GetUserId(), Oid{ROLE_PG_READ_ALL_STATS});
}

}  // namespace tarn::pg
