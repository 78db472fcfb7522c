// Where the current transaction's files go, and the marker that lets a cleanup find them.
#pragma once

#include "pg/server.h"

namespace tarn::new_files {

// The folder of a table in the default storage. A table that is not yet in the catalog is given
// one.
[[nodiscard]] std::string table_path(Oid table);

// A path that is on the transaction's marker, in a folder that exists.
[[nodiscard]] std::string reserve_path(Oid table);

// A path for a temporary table's file, which a restart removes.
[[nodiscard]] std::string reserve_temporary_path();

// Puts a finished file into WAL, just before the commit.
void log(const std::string& path);

void remove(const std::string& path) noexcept;

// After every file has been committed or removed.
void end_transaction() noexcept;

// Removes what crashed transactions left.
void clean_up();

}  // namespace tarn::new_files
