// Code points of UTF-8 text.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <string>
#include <string_view>

namespace tarn {

inline constexpr char32_t kLastCodePoint = 0x10FFFF;

[[nodiscard]] constexpr bool is_surrogate(char32_t code) { return code >= 0xD800 && code < 0xE000; }

// Removes the first character of text that is not empty. Invalid text gives some code point.
[[nodiscard]] inline char32_t take_character(std::string_view& text) {
  const auto lead = static_cast<uint8_t>(text.front());
  const unsigned ones = std::countl_one(lead);
  const size_t length = std::clamp<size_t>(ones, 1, text.size());
  char32_t code = lead & (0x7FU >> ones);
  for (const uint8_t byte : text.substr(1, length - 1)) code = (code << 6U) | (byte & 0x3FU);
  text.remove_prefix(length);
  return code;
}

inline void append_utf8(std::string& text, char32_t code) {
  if (code < 0x80) {
    text += static_cast<char>(code);
    return;
  }
  unsigned following = code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  text += static_cast<char>((0xFF80U >> following) | (code >> (6 * following)));
  while (following-- > 0) text += static_cast<char>(0x80U | ((code >> (6 * following)) & 0x3FU));
}

}  // namespace tarn
