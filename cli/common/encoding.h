// Text in the forms that URLs, headers and terminals take.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tarn::cli {

// Escapes all but RFC 3986's unreserved characters, which makes any text one segment of a path.
[[nodiscard]] std::string percent_encode(std::string_view text);
[[nodiscard]] std::optional<std::string> percent_decode(std::string_view text);

[[nodiscard]] std::optional<std::string> base64_decode(std::string_view text);

// One line without control characters, so that a name cannot forge a line or steer a terminal.
[[nodiscard]] std::string printable(std::string_view text);

[[nodiscard]] std::vector<std::string> split(std::string_view text, char separator);

// Nothing unless all of the text is a decimal integer in the range.
[[nodiscard]] std::optional<int> parse_int(std::string_view text, int min, int max);

}  // namespace tarn::cli
