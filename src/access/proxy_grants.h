// GRANT and REVOKE on proxy tables.
#pragma once

#include "pg/server.h"

namespace tarn::access {

// Puts each table in the place of its proxy. The statement must be a copy.
void redirect_to_tables(GrantStmt* statement);

// After the statement: keeps what it granted on other proxies out of dumps, which hold no proxy.
void keep_out_of_dumps(const GrantStmt* statement);

}  // namespace tarn::access
