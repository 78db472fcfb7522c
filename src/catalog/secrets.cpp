#include "catalog/secrets.h"

#include "catalog/foreign_servers.h"
#include "pg/memory.h"
#include "pg/settings.h"

namespace tarn::catalog {
namespace {

constexpr OwnServer kSecretServer{kSecretName, "tarn_secret"};

}  // namespace

std::optional<SecretOptions> find_secret_options() {
  const ForeignServer* server = kSecretServer.find();
  return server != nullptr ? std::optional(read_options(server->options)) : std::nullopt;
}

storage::S3Config s3_config_for(const std::string& location) {
  const pg::Arena scratch;
  const auto in_scratch = scratch.reuse();
  std::map<std::string, std::string> options;
  const ForeignServer* server = kSecretServer.find();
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

void create_secret(const SecretOptions& options, const SecretOptions& keys) {
  kSecretServer.create("S3", options);
  kSecretServer.map(GetUserId(), keys);
}

void drop_secret() { kSecretServer.drop(); }

}  // namespace tarn::catalog
