// Requests and responses, free of the HTTP library.
#pragma once

#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>

namespace tarn::cli::serve {

inline constexpr const char* kJson = "application/json";

using Fields = std::map<std::string, std::string>;

struct Request {
  std::string method;  // HEAD arrives as GET
  std::string path;    // still percent-encoded
  Fields query;
  Fields headers;  // by lower-case name
  std::string body;
  std::string scheme;
  std::string address;  // the caller's, or for IPv6 its /64 network
  Fields arguments;     // the decoded segments of the path that the route's {names} stand for

  // "" if there is none.
  [[nodiscard]] std::string header(const std::string& name) const;
  [[nodiscard]] std::optional<std::string> parameter(const std::string& name) const;
  // Throws a 400 unless the parameter is absent or in the range.
  [[nodiscard]] int int_parameter(const std::string& name, int fallback, int min, int max) const;
  // Such as "http://localhost:8585".
  [[nodiscard]] std::string origin() const { return scheme + "://" + header("host"); }
};

struct Response {
  std::string body;
  std::string content_type = kJson;
  int status = 200;
  Fields headers;  // these replace the defaults of the same name
};

// Becomes an error response, and rolls the request's transaction back.
class HttpError : public std::runtime_error {
 public:
  HttpError(int status, const std::string& message, Fields headers = {})
      : std::runtime_error(message), status_(status), headers_(std::move(headers)) {}

  [[nodiscard]] int status() const { return status_; }
  [[nodiscard]] const Fields& headers() const { return headers_; }

 private:
  int status_;
  Fields headers_;
};

[[nodiscard]] Response error_response(int status, const std::string& message);

}  // namespace tarn::cli::serve
