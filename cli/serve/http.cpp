#include "serve/http.h"

#include "common/encoding.h"
#include "common/json.h"

namespace tarn::cli::serve {

std::string Request::header(const std::string& name) const {
  const auto found = headers.find(name);
  return found == headers.end() ? "" : found->second;
}

std::optional<std::string> Request::parameter(const std::string& name) const {
  const auto found = query.find(name);
  if (found == query.end()) return std::nullopt;
  return found->second;
}

int Request::int_parameter(const std::string& name, int fallback, int min, int max) const {
  const auto text = parameter(name);
  if (!text) return fallback;
  if (const auto value = parse_int(*text, min, max)) return *value;
  throw HttpError(
      400, name + " must be an integer from " + std::to_string(min) + " to " + std::to_string(max));
}

Response error_response(int status, const std::string& message) {
  return {.body = to_text({{"code", status}, {"message", message}}), .status = status};
}

}  // namespace tarn::cli::serve
