// Who manages the metastore: superusers, and the members of tarn.admin_role.
#pragma once

#include "pg/guard.h"
#include "pg/settings.h"

namespace tarn::pg {

[[nodiscard]] inline bool is_admin() {
  if (call(superuser)) return true;
  const Oid role = call(get_role_oid, settings::admin_role().c_str(), true);
  return role != InvalidOid && call(is_member_of_role, GetUserId(), role);
}

// `what` completes "permission denied to".
inline void require_admin(std::string_view what) {
  if (is_admin()) return;
  throw Error(sqlstate::kInsufficientPrivilege, fmt("permission denied to {}", what),
              "Only superusers and members of the role named by tarn.admin_role may.");
}

}  // namespace tarn::pg
