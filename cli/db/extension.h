#pragma once

#include "db/connection.h"

namespace tarn::cli::db {

// Without it, the database's owner can make schemas and functions with the names of Tarn's.
[[nodiscard]] inline bool has_extension(Connection& connection) {
  return connection.value("SELECT oid FROM pg_extension WHERE extname = 'tarn'").has_value();
}

}  // namespace tarn::cli::db
