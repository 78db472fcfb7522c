// Puts the default storage's files into WAL, so that base backups, point-in-time recovery and
// standbys hold lake tables as they hold heap tables.
//
// Crash recovery does not need these records: a file is durable before the commit that names it.
// Replaying them over a file that is already there changes nothing.
#pragma once

#include <string>

namespace tarn::wal {

// Paths are relative to the data directory. Neither writes anything under wal_level = minimal.
void log_file(const std::string& path);

// Removes a file or folder after the record of that is durable.
void remove_logged(const std::string& path);

// For the end of a transaction, when it is too late to raise an error. False if something remains.
bool try_remove_logged(const std::string& path) noexcept;

void register_resource_manager();

}  // namespace tarn::wal
