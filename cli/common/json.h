// JSON that the command reads or builds itself.
//
// Parsing rounds a number to a double, so documents that hold users' numbers (samples, profiles,
// the bounds of tests) never come here: SQL shapes them, and they travel as text.
#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <string_view>

namespace tarn::cli {

using Json = nlohmann::json;

// Copying and printing recurse, so input must not choose their depth.
inline constexpr int kMaxJsonDepth = 256;

// Nothing if the text is not JSON, or nests deeper than kMaxJsonDepth.
[[nodiscard]] std::optional<Json> parse_json(std::string_view text);

// Bytes that are not UTF-8 become U+FFFD.
[[nodiscard]] std::string to_text(const Json& value);

// Null if `object` has no such member, or is no object.
[[nodiscard]] const Json& member(const Json& object, std::string_view name);

// As `member`, but "" for whatever is not a string.
[[nodiscard]] std::string text_member(const Json& object, std::string_view name);

}  // namespace tarn::cli
