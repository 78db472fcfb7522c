// Running SQL from C++.
#pragma once

#include "pg/server.h"

namespace tarn::pg {

// Runs statements as the current role, and returns how many rows the last one touched or gave.
uint64 execute(const std::string& sql);

// The first value that a query gives, which must not be NULL.
[[nodiscard]] std::string query_text(const std::string& sql);

// Runs a query that has been analysed and rewritten, under the active snapshot.
void for_each_row(Query* query, const std::function<void(TupleTableSlot*)>& visit);

[[nodiscard]] std::string identifier(const std::string& name);

}  // namespace tarn::pg
