#include "catalog/catalog_server.h"

extern "C" {
#include <catalog/pg_authid.h>
}

#include "catalog/foreign_servers.h"
#include "pg/memory.h"
#include "pg/scopes.h"
#include "pg/statements.h"

namespace tarn::catalog {
namespace {

constexpr OwnServer kCatalogServer{"tarn_catalog", "tarn_catalog"};

bool has_mapping(Oid role, const ForeignServer& server) {
  return pg::call(
      [&] { return SearchSysCacheExists2(USERMAPPINGUSERSERVER, role, server.serverid); });
}

}  // namespace

bool is_node() { return kCatalogServer.find() != nullptr; }

LoginOptions find_login() {
  const pg::Arena scratch;
  const auto in_scratch = scratch.reuse();
  const ForeignServer* server = kCatalogServer.find();
  if (server == nullptr) {
    throw Error(sqlstate::kWrongState, "this database has no catalog server", {},
                "Name one with metastore.define_catalog_connection().");
  }
  const Oid role = GetUserId();
  const std::string name = pg::call(GetUserNameFromId, role, false);
  if (!has_mapping(role, *server) && !has_mapping(InvalidOid, *server)) {
    throw Error(sqlstate::kUndefinedObject,
                fmt("role \"{}\" has no user mapping for the catalog server", name), {},
                fmt("A superuser can CREATE USER MAPPING FOR {} SERVER {} OPTIONS (user '...', "
                    "password '...').",
                    pg::identifier(name), kCatalogServer.name));
  }
  const UserMapping* mapping = pg::call(GetUserMapping, role, server->serverid);
  LoginOptions login{std::from_range, read_options(server->options)};
  login["user"] = name;
  login.erase("password");
  // A role may write its own mapping, and must not name a host or one of this server's files.
  for (const auto& [key, value] : read_options(mapping->options)) {
    if (key != "user" && key != "password") {
      throw Error(sqlstate::kInvalidParameterValue,
                  "a user mapping for the catalog server takes only the options user and password");
    }
    login[key] = value;
  }
  return login;
}

void set_catalog_server(const LoginOptions& address, const LoginOptions& credentials) {
  if (const ForeignServer* server = kCatalogServer.find()) {
    const LoginOptions before{std::from_range, read_options(server->options)};
    if (!std::ranges::includes(before, address)) forget_catalog_server();
  }
  const Oid role = GetUserId();
  const pg::AsRole as_superuser(BOOTSTRAP_SUPERUSERID);
  if (!is_node()) kCatalogServer.create("Tarn", {std::from_range, address});
  kCatalogServer.map(role, {std::from_range, credentials});
}

void forget_catalog_server() {
  if (!is_node()) return;
  const pg::AsRole as_superuser(BOOTSTRAP_SUPERUSERID);
  kCatalogServer.drop();
}

}  // namespace tarn::catalog
