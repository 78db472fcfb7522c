#include "openmetadata/recent_texts.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

#include "openmetadata/query_text.h"

namespace tarn::openmetadata {
namespace {

constexpr size_t kMostRememberedBytes = 2'000;
constexpr int kSlotBits = 7;

// A pattern is a source with a gap for each plain number and string: this, and its kind.
constexpr char kGap = '\0';
constexpr char kNumberGap = '0';
constexpr char kStringGap = '\'';

struct Recent {
  std::string pattern;
  std::string text;
};

std::array<Recent, 1 << kSlotBits> recent;

bool is_decimal(char c) { return c >= '0' && c <= '9'; }

// The length of the constant that `text` starts with, if nothing in it needs the lexer, or else 0.
[[gnu::hot]] size_t plain_length(std::string_view text, char kind) {
  size_t end = 1;
  if (kind == kNumberGap) {
    if (text.empty() || !is_decimal(text[0])) return 0;
    while (end < text.size() && (is_decimal(text[end]) || text[end] == '.')) ++end;
    return end;
  }
  if (!text.starts_with('\'')) return 0;
  while (end < text.size() && text[end] != '\'' && text[end] != '\\') ++end;
  return end < text.size() && text[end] == '\'' ? end + 1 : 0;
}

std::string pattern_of(std::string_view source, const Normalized& normalized) {
  std::string pattern;
  const char* copied = source.begin();
  for (std::string_view constant : normalized.constants) {
    if (constant.starts_with('-')) constant.remove_prefix(1);  // the sign is part of the pattern
    const char kind = constant.starts_with('\'') ? kStringGap : kNumberGap;
    if (plain_length(constant, kind) != constant.size()) continue;
    pattern.append(copied, constant.begin()).append({kGap, kind});
    copied = constant.end();
  }
  return pattern.append(copied, source.end());
}

[[gnu::hot]] bool fits(std::string_view source, std::string_view pattern) {
  for (size_t gap = 0; (gap = pattern.find(kGap)) != std::string_view::npos;) {
    if (!source.starts_with(pattern.substr(0, gap))) return false;
    const size_t length = plain_length(source.substr(gap), pattern[gap + 1]);
    if (length == 0) return false;
    source.remove_prefix(gap + length);
    pattern.remove_prefix(gap + 2);
  }
  return source == pattern;
}

// Mostly the same for sources that fit one pattern.
[[gnu::hot]] size_t slot_of(std::string_view source) {
  uint64_t hash = 0;
  bool is_quoted = false;
  for (const char c : source) {
    is_quoted ^= c == '\'';
    if (!is_quoted && (c > '9' || c == '-'))
      hash = std::rotl(hash, 7) ^ static_cast<unsigned char>(c);
  }
  return (hash * 0x9E37'79B9'7F4A'7C15) >> (64 - kSlotBits);
}

[[gnu::noinline]] std::string_view remember(std::string_view source, Recent* slot) {
  Normalized normalized = normalize(source);
  // What a backslash means depends on a setting.
  if (slot == nullptr || source.contains('\\')) {
    static std::string passing;
    return passing = std::move(normalized.text);
  }
  *slot = {pattern_of(source, normalized), std::move(normalized.text)};
  return slot->text;
}

}  // namespace

[[gnu::hot]] std::string_view normalized_text(std::string_view source) {
  static Recent* last = recent.data();
  if (fits(source, last->pattern)) return last->text;
  if (source.size() > kMostRememberedBytes) return remember(source, nullptr);
  last = &recent[slot_of(source)];
  return fits(source, last->pattern) ? last->text : remember(source, last);
}

}  // namespace tarn::openmetadata
