// The catalog server of a compute node: a foreign server, with a user mapping for each local role.
#pragma once

#include "pg/server.h"

namespace tarn::catalog {

// By libpq's keywords.
using LoginOptions = std::map<std::string, std::string>;

[[nodiscard]] bool is_node();

// Of the current role. Throws if it has no mapping, or the database is no node.
[[nodiscard]] LoginOptions find_login();

// For the current role. Another address than before ends all other options and mappings, so that no
// role's password goes to a server that it was not meant for.
void set_catalog_server(const LoginOptions& address, const LoginOptions& credentials);
void forget_catalog_server();

}  // namespace tarn::catalog
