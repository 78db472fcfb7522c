// Characters, and the values that are words.
#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace tarn::cli::importing {

[[nodiscard]] constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
[[nodiscard]] constexpr char lower(char c) {
  return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
}
[[nodiscard]] constexpr bool is_letter(char c) { return lower(c) >= 'a' && lower(c) <= 'z'; }

// `word` is in lower case.
[[nodiscard]] constexpr bool is_word(std::string_view text, std::string_view word) {
  return std::ranges::equal(text, word, {}, lower);
}
[[nodiscard]] bool is_one_of(std::string_view text, std::span<const std::string_view> words);

// Removes `prefix` if the text begins with it.
constexpr bool take(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

inline constexpr std::string_view kNoBreakSpace = "\u00A0";
inline constexpr std::string_view kNarrowSpace = "\u202F";

// Without the spaces, tabs and no-break spaces at its ends.
[[nodiscard]] std::string_view trim_ends(std::string_view text);
[[nodiscard]] inline std::string_view trim(std::string_view text) {
  const bool is_bare = !text.empty() && static_cast<signed char>(text.front()) > ' ' &&
                       static_cast<signed char>(text.back()) > ' ';
  return is_bare ? text : trim_ends(text);
}

[[nodiscard]] bool is_utf8(std::string_view text);

// The start of any bytes, in quotes and as valid UTF-8, for a message.
[[nodiscard]] std::string excerpt(std::string_view text);
// All of them as valid UTF-8.
[[nodiscard]] std::string escape_invalid(std::string_view text);

// NA, NULL and the like. They mean nothing special in a column that can hold them.
[[nodiscard]] bool is_missing_marker(std::string_view text);

// Also yes, no, 1, 0 and the other spellings that PostgreSQL takes.
[[nodiscard]] std::optional<bool> parse_boolean(std::string_view text);

using Uuid = std::array<char, 16>;
[[nodiscard]] std::optional<Uuid> parse_uuid(std::string_view text);

void append_json_string(std::string& json, std::string_view text);

}  // namespace tarn::cli::importing
