#include "common/json.h"

#include <algorithm>

namespace tarn::cli {
namespace {

bool is_deeper_than(const Json& value, int levels) {
  if (!value.is_structured()) return false;
  return levels == 0 || std::ranges::any_of(value, [&](const Json& child) {
           return is_deeper_than(child, levels - 1);
         });
}

}  // namespace

std::optional<Json> parse_json(std::string_view text) {
  // With a callback to watch the depth, the parser takes quadratic time.
  Json value = Json::parse(text, nullptr, /*allow_exceptions=*/false);
  if (value.is_discarded() || is_deeper_than(value, kMaxJsonDepth)) return std::nullopt;
  return value;
}

std::string to_text(const Json& value) {
  return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

const Json& member(const Json& object, std::string_view name) {
  static const Json missing;
  const auto found = object.find(name);
  return found == object.end() ? missing : *found;
}

std::string text_member(const Json& object, std::string_view name) {
  const Json& value = member(object, name);
  return value.is_string() ? value.get<std::string>() : "";
}

}  // namespace tarn::cli
