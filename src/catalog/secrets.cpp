#include "catalog/secrets.h"

extern "C" {
#include <commands/defrem.h>
#include <foreign/foreign.h>
}

#include "pg/memory.h"
#include "pg/nodes.h"
#include "pg/settings.h"
#include "pg/statements.h"

namespace tarn::catalog {
namespace {

constexpr const char* kWrapper = "tarn_secret";

const ForeignServer* find_server() {
  return pg::call([]() -> const ForeignServer* {
    const ForeignServer* server = GetForeignServerByName(kSecretName, true);
    // Whoever may use another wrapper could otherwise take the name, and be sent our files.
    const bool is_ours =
        server != nullptr && server->fdwid == get_foreign_data_wrapper_oid(kWrapper, false);
    return is_ours ? server : nullptr;
  });
}

SecretOptions read_options(const List* options) {
  SecretOptions read;
  for (DefElem* option : pg::items<DefElem>(options)) {
    read.emplace_back(option->defname, pg::call(defGetString, option));
  }
  return read;
}

List* as_list(const SecretOptions& options) {
  List* list = NIL;
  for (const auto& [name, value] : options) {
    Node* text = pg::as<Node>(pg::call(makeString, pg::copy_string(value)));
    pg::append(list, pg::call(makeDefElem, pg::copy_string(name), text, -1));
  }
  return list;
}

}  // namespace

std::optional<SecretOptions> find_secret_options() {
  const ForeignServer* server = find_server();
  return server != nullptr ? std::optional(read_options(server->options)) : std::nullopt;
}

storage::S3Config s3_config_for(const std::string& location) {
  const pg::Arena scratch;
  const auto in_scratch = scratch.reuse();
  std::map<std::string, std::string> options;
  const ForeignServer* server = find_server();
  if (server != nullptr) options.insert_range(read_options(server->options));
  if (server == nullptr || !location.starts_with(options["scope"])) {
    throw Error(sqlstate::kUndefinedObject, fmt("there is no S3 secret for \"{}\"", location), {},
                "Create one with duckdb.create_simple_secret().");
  }
  options.insert_range(
      read_options(pg::call(GetUserMapping, server->owner, server->serverid)->options));
  options.try_emplace("region", "us-east-1");
  options.try_emplace("endpoint", fmt("s3.{}.amazonaws.com", options["region"]));
  return {.key_id = options["key_id"],
          .secret = options["secret"],
          .session_token = options["session_token"],
          .region = options["region"],
          .endpoint = options["endpoint"],
          .is_path_style = options["url_style"] == "path",
          .use_tls = options["use_ssl"] != "false",
          .timeout_seconds = settings::s3_timeout_seconds()};
}

// Through no SQL text, which an error would quote.
void create_secret(const SecretOptions& options, const SecretOptions& keys) {
  CreateForeignServerStmt server{.type = T_CreateForeignServerStmt,
                                 .servername = pg::copy_string(kSecretName),
                                 .servertype = pg::copy_string("S3"),
                                 .fdwname = pg::copy_string(kWrapper),
                                 .options = as_list(options)};
  pg::call(CreateForeignServer, &server);
  pg::call(CommandCounterIncrement);
  RoleSpec owner{.type = T_RoleSpec, .roletype = ROLESPEC_CURRENT_USER};
  CreateUserMappingStmt mapping{.type = T_CreateUserMappingStmt,
                                .user = &owner,
                                .servername = server.servername,
                                .options = as_list(keys)};
  pg::call(CreateUserMapping, &mapping);
  pg::call(CommandCounterIncrement);
}

void drop_secret() {
  pg::execute(fmt("SET LOCAL client_min_messages = warning; DROP SERVER {} CASCADE", kSecretName));
}

}  // namespace tarn::catalog
