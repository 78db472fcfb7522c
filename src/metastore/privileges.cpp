// mgrant and mrevoke.
#include "catalog/folders.h"
#include "metastore/ddl.h"
#include "metastore/forwarding.h"
#include "metastore/names.h"

namespace tarn::metastore {
namespace {

// The parts of a GRANT or REVOKE, and who makes it.
struct Grant {
  std::string privilege;
  std::string object;
  std::string role;
  Oid grantor;
};

AclMode parse_privilege(const std::string& word) {
  if (word == "select") return ACL_SELECT;
  if (word == "insert") return ACL_INSERT;
  if (word == "all") return ACL_ALL_RIGHTS_RELATION;
  fail_argument(fmt("unknown privilege \"{}\"", word), "Use SELECT, INSERT or ALL.");
}

std::string parse_role(const std::string& name) {
  if (pg::call(get_role_oid, name.c_str(), true) != InvalidOid) return pg::identifier(name);
  const std::string folded = parse_identifier(name);
  return folded == "public" ? "PUBLIC" : role_name(pg::call(get_role_oid, folded.c_str(), false));
}

Grant parse_grant(const Call& call) {
  call.require_writable();
  const std::string privilege = ascii_lower(call.text(0));
  const AclMode mode = parse_privilege(privilege);
  const std::string kind = ascii_lower(call.text(1));
  if (kind != "table" && kind != "folder")
    fail_argument(fmt("unknown object type \"{}\"", kind), "Use TABLE or FOLDER.");
  const Oid object =
      kind == "table" ? find_lake_table(call.text(2)) : catalog::use_folder(call.text(2)).proxy;
  // Folders belong to all admins.
  const Oid grantor = kind == "folder" && pg::is_admin() ? pg::relation_owner(object) : GetUserId();
  // GRANT itself would only warn a role that has the privilege without the option.
  if (pg::call(pg_class_aclmask, object, grantor, ACL_GRANT_OPTION_FOR(mode), ACLMASK_ANY) == 0) {
    throw Error(sqlstate::kInsufficientPrivilege,
                fmt("permission denied for {} \"{}\"", kind, call.text(2)),
                "That needs the privilege with grant option.");
  }
  return {privilege, pg::qualified_name(object), parse_role(call.text(3)), grantor};
}

void mgrant(const Call& call) {
  const Grant grant = parse_grant(call);
  execute_as(grant.grantor, fmt("GRANT {} ON {} TO {}{}", grant.privilege, grant.object, grant.role,
                                call.flag(4) ? " WITH GRANT OPTION" : ""));
}

void mrevoke(const Call& call) {
  const Grant grant = parse_grant(call);
  execute_as(grant.grantor,
             fmt("REVOKE {}{} ON {} FROM {}", call.flag(4) ? "GRANT OPTION FOR " : "",
                 grant.privilege, grant.object, grant.role));
}

Datum is_admin(const Call& /*call*/) { return BoolGetDatum(pg::is_admin()); }

}  // namespace

TARN_CATALOG_FUNCTION(mgrant, forward_change)
TARN_CATALOG_FUNCTION(mrevoke, forward_change)
TARN_SQL_FUNCTION(is_admin)

}  // namespace tarn::metastore
