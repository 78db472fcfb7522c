// An OpenMetadata 1.x server, as far as publishing needs one.
#pragma once

#include <optional>
#include <stdexcept>
#include <string>

#include "common/json.h"

namespace tarn::cli::publish {

// One request failed, and others may still succeed.
class RequestFailed : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Paths are below /api/v1. Both methods throw RequestFailed, or Fatal if it is no use going on.
class Server {
 public:
  virtual ~Server() = default;

  // For GET and DELETE. Returns the answer, or nothing for a 404.
  virtual std::optional<Json> ask(const std::string& method, const std::string& path) = 0;
  // For PUT and POST. Returns the answer, which is null if it is not JSON.
  virtual Json send(const std::string& method, const std::string& path,
                    const std::string& body) = 0;
};

}  // namespace tarn::cli::publish
