// The metastore's DDL is ordinary DDL, which the commit then finds as it finds any other.
//
// An admin need not own what it changes. A statement that can run a table's expressions runs as the
// table's owner, and only the others as a superuser.
#pragma once

#include "catalog/column_types.h"
#include "pg/scopes.h"
#include "pg/statements.h"

extern "C" {
#include <catalog/pg_authid.h>
}

namespace tarn::metastore {

inline void execute_as(Oid role, const std::string& sql) {
  const pg::AsRole as_role(role);
  pg::execute(sql);
}

inline void execute_as_superuser(const std::string& sql) {
  execute_as(pg::call(superuser) ? GetUserId() : BOOTSTRAP_SUPERUSERID, sql);
}

[[nodiscard]] inline std::string role_name(Oid role) {
  return pg::identifier(pg::call(GetUserNameFromId, role, false));
}

[[nodiscard]] inline std::string type_sql(const catalog::ColumnType& type) {
  return pg::call(format_type_extended, type.type, type.typmod,
                  FORMAT_TYPE_TYPEMOD_GIVEN | FORMAT_TYPE_FORCE_QUALIFY);
}

// The constraint of a type that is marked.
[[nodiscard]] inline std::string mark_sql(const std::string& column,
                                          const catalog::ColumnType& type) {
  return fmt("CHECK (metastore.fits({}, '{}'))", pg::identifier(column), type.name);
}

}  // namespace tarn::metastore
