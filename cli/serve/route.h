// One operation of the API: what answers it, and what the OpenAPI document says of it.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "db/connection.h"
#include "serve/http.h"

namespace tarn::cli::serve {

struct QueryParameter {
  std::string name;
  std::string description;
  std::string schema = R"({"type": "string"})";
};

struct RequestBody {
  std::string media_type;  // any other is a 415
  std::string description;
  std::string schema = R"({"type": "object"})";
};

struct Route {
  std::string method;
  std::string path;  // a segment in braces matches any text
  std::string summary;
  // Runs as the caller, in a transaction that is read-only for GET and commits on return. The
  // search path is pg_catalog. HttpError and db::Error become error responses.
  std::function<Response(const Request&, db::Connection&)> handler;
  std::vector<QueryParameter> query;
  RequestBody body;
  std::string media_type = kJson;  // of a successful answer
};

}  // namespace tarn::cli::serve
