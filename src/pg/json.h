// Flat JSON objects: options, labels and the arguments of logged calls.
#pragma once

#include "pg/server.h"

namespace tarn::pg {

using JsonObject = std::vector<std::pair<std::string, std::string>>;

// Every value becomes a string.
[[nodiscard]] std::string format_json(const JsonObject& object);
// Nothing unless the text is an object of strings and numbers. Numbers come as their text.
[[nodiscard]] std::optional<JsonObject> parse_json(const std::string& text);

}  // namespace tarn::pg
