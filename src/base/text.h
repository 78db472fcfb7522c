// Small helpers for building text.
#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace tarn {

template <typename Range, typename Show = std::identity>
[[nodiscard]] std::string join(const Range& items, std::string_view separator,
                               const Show& show = {}) {
  std::string text;
  std::string_view before;
  for (const auto& item : items) {
    text += before;
    text += std::invoke(show, item);
    before = separator;
  }
  return text;
}

[[nodiscard]] inline std::string ascii_lower(std::string text) {
  for (char& c : text) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return text;
}

// `text` between two `mark`s, with those inside it doubled.
[[nodiscard]] inline std::string enclose(std::string_view text, char mark) {
  std::string quoted(1, mark);
  for (const char c : text) quoted.append(c == mark ? 2 : 1, c);
  return quoted + mark;
}

}  // namespace tarn
