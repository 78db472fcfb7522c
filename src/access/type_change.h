// ALTER COLUMN TYPE: files, not heap tuples, decide whether a table must be rewritten.
//
// PostgreSQL rewrites for integer → bigint, which old files can be read as, and does not for
// timestamp → timestamptz in UTC, which they cannot. Both are changed through the USING expression.
#pragma once

#include "pg/server.h"

namespace tarn::access {

[[nodiscard]] bool changes_a_type(const Node* statement);

// Changes the statement, and locks its table as the statement would.
void plan_type_changes(AlterTableStmt* statement);

}  // namespace tarn::access
