#include "import/values/words.h"

#include <utf8proc.h>

#include <charconv>

#include "base/bytes.h"
#include "base/format.h"

namespace tarn::cli::importing {
namespace {

// The bytes of the first character, or 0 if it is not UTF-8.
size_t character_bytes(std::string_view text) {
  if (static_cast<signed char>(text.front()) >= 0) return 1;
  utf8proc_int32_t code = 0;
  const auto* bytes = reinterpret_cast<const utf8proc_uint8_t*>(&text.front());
  return std::max<utf8proc_ssize_t>(utf8proc_iterate(bytes, std::ssize(text), &code), 0);
}

}  // namespace

bool is_one_of(std::string_view text, std::span<const std::string_view> words) {
  return std::ranges::any_of(words, [&](std::string_view word) { return is_word(text, word); });
}

std::string_view trim_ends(std::string_view text) {
  const auto drop = [&](std::string_view suffix) {
    if (!text.ends_with(suffix)) return false;
    text.remove_suffix(suffix.size());
    return true;
  };
  while (take(text, " ") || take(text, "\t") || take(text, kNoBreakSpace)) continue;
  while (drop(" ") || drop("\t") || drop(kNoBreakSpace)) continue;
  return text;
}

bool is_utf8(std::string_view text) {
  constexpr uint64_t kHighBits = 0x8080808080808080;
  while (!text.empty()) {
    const bool is_ascii_word =
        text.size() >= sizeof kHighBits && (load<uint64_t>(&text.front()) & kHighBits) == 0;
    const size_t bytes = is_ascii_word ? sizeof kHighBits : character_bytes(text);
    if (bytes == 0) return false;
    text.remove_prefix(bytes);
  }
  return true;
}

std::string escape_invalid(std::string_view text) {
  std::string valid;
  while (!text.empty()) {
    const size_t bytes = text.front() == '\0' ? 0 : character_bytes(text);
    valid += bytes == 0 ? "\\x" + to_hex(text.substr(0, 1)) : std::string(text.substr(0, bytes));
    text.remove_prefix(std::max<size_t>(bytes, 1));
  }
  return valid;
}

std::string excerpt(std::string_view text) {
  constexpr int kMostCharacters = 60;
  size_t end = 0;
  for (int i = 0; i < kMostCharacters && end < text.size(); ++i) {
    end += std::max<size_t>(character_bytes(text.substr(end)), 1);
  }
  return fmt("\"{}{}\"", escape_invalid(text.substr(0, end)), end < text.size() ? "..." : "");
}

bool is_missing_marker(std::string_view text) {
  constexpr std::array<std::string_view, 11> kMarkers{"nan",  "na",  "n/a", "#n/a", "<na>",  "null",
                                                      "none", "nat", "\\n", "-",    "\u2013"};
  return text.size() <= 4 && is_one_of(text, kMarkers);
}

std::optional<bool> parse_boolean(std::string_view text) {
  constexpr std::array<std::string_view, 6> kTrue{"true", "t", "yes", "y", "on", "1"};
  constexpr std::array<std::string_view, 6> kFalse{"false", "f", "no", "n", "off", "0"};
  if (is_one_of(text, kTrue)) return true;
  if (is_one_of(text, kFalse)) return false;
  return std::nullopt;
}

std::optional<Uuid> parse_uuid(std::string_view text) {
  constexpr size_t kLength = 36;
  if (text.size() != kLength) return std::nullopt;
  Uuid uuid;
  for (size_t i = 0; i < uuid.size(); ++i) {
    if ((i == 4 || i == 6 || i == 8 || i == 10) && !take(text, "-")) return std::nullopt;
    uint8_t byte = 0;
    const auto* end = text.begin() + 2;
    if (std::from_chars(text.begin(), end, byte, 16).ptr != end) return std::nullopt;
    uuid[i] = static_cast<char>(byte);
    text.remove_prefix(2);
  }
  return uuid;
}

void append_json_string(std::string& json, std::string_view text) {
  json += '"';
  for (const char c : text) {
    if (c == '"' || c == '\\') json += '\\';
    if (static_cast<uint8_t>(c) < ' ') {
      json += fmt("\\u{:04x}", int{c});
    } else {
      json += c;
    }
  }
  json += '"';
}

}  // namespace tarn::cli::importing
