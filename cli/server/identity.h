// PostgreSQL refuses to run as root, which is the only user of many containers.
#pragma once

#include <filesystem>

namespace tarn::cli::server {

// Makes this process someone else, if it is root. That is the folder's owner; where the owner is
// root, it is root under another name, or failing that `nobody`, who is given the folder if it is
// still empty. Returns whether the process keeps root's access to files. Throws Fatal.
bool leave_root(const std::filesystem::path& folder);

}  // namespace tarn::cli::server
