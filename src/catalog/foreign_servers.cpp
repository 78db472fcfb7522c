#include "catalog/foreign_servers.h"

extern "C" {
#include <commands/defrem.h>
}

#include "pg/memory.h"
#include "pg/nodes.h"
#include "pg/statements.h"

namespace tarn::catalog {
namespace {

List* as_list(const ServerOptions& options) {
  List* list = NIL;
  for (const auto& [name, value] : options) {
    Node* text = pg::as<Node>(pg::call(makeString, pg::copy_string(value)));
    pg::append(list, pg::call(makeDefElem, pg::copy_string(name), text, -1));
  }
  return list;
}

void execute_quietly(const std::string& sql) {
  pg::execute("SET LOCAL client_min_messages = warning; " + sql);
}

}  // namespace

ServerOptions read_options(const List* options) {
  ServerOptions read;
  for (DefElem* option : pg::items<DefElem>(options)) {
    read.emplace_back(option->defname, pg::call(defGetString, option));
  }
  return read;
}

const ForeignServer* OwnServer::find() const {
  return pg::call([&]() -> const ForeignServer* {
    const ForeignServer* server = GetForeignServerByName(name, true);
    // Whoever may use another wrapper could otherwise take the name, and be sent our files.
    const bool is_ours =
        server != nullptr && server->fdwid == get_foreign_data_wrapper_oid(wrapper, false);
    return is_ours ? server : nullptr;
  });
}

void OwnServer::create(const char* type, const ServerOptions& options) const {
  CreateForeignServerStmt server{.type = T_CreateForeignServerStmt,
                                 .servername = pg::copy_string(name),
                                 .servertype = pg::copy_string(type),
                                 .fdwname = pg::copy_string(wrapper),
                                 .options = as_list(options)};
  pg::call(CreateForeignServer, &server);
  pg::call(CommandCounterIncrement);
}

void OwnServer::map(Oid role, const ServerOptions& options) const {
  RoleSpec user{.type = T_RoleSpec,
                .roletype = ROLESPEC_CSTRING,
                .rolename = pg::call(GetUserNameFromId, role, false)};
  execute_quietly(
      fmt("DROP USER MAPPING IF EXISTS FOR {} SERVER {}", enclose(user.rolename, '"'), name));
  CreateUserMappingStmt mapping{.type = T_CreateUserMappingStmt,
                                .user = &user,
                                .servername = pg::copy_string(name),
                                .options = as_list(options)};
  pg::call(CreateUserMapping, &mapping);
  pg::call(CommandCounterIncrement);
}

void OwnServer::drop() const { execute_quietly(fmt("DROP SERVER {} CASCADE", name)); }

}  // namespace tarn::catalog
