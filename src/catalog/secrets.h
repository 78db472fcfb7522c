// The one S3 secret: a foreign server, with the keys in its owner's user mapping.
#pragma once

#include "pg/server.h"
#include "storage/s3_config.h"

namespace tarn::catalog {

inline constexpr const char* kSecretName = "simple_s3_secret";

using SecretOptions = std::vector<std::pair<std::string, std::string>>;

// Those that are not secret. Nothing if there is no secret.
[[nodiscard]] std::optional<SecretOptions> find_secret_options();

// Throws if there is no secret, or the location is out of its scope.
[[nodiscard]] storage::S3Config s3_config_for(const std::string& location);

// Both need a superuser.
void create_secret(const SecretOptions& options, const SecretOptions& keys);
void drop_secret();

}  // namespace tarn::catalog
