// Reaches the server through libcurl. It follows no redirect, and no message holds the token.
#pragma once

#include <chrono>
#include <memory>
#include <string>

#include "publish/server.h"

namespace tarn::cli::publish {

struct HttpSettings {
  std::string api_url;  // ends in /api/v1
  std::string token;    // may be empty
  std::string ca_file;  // empty for the system's
  std::chrono::seconds timeout;
};

[[nodiscard]] std::unique_ptr<Server> http_server(HttpSettings settings);

}  // namespace tarn::cli::publish
