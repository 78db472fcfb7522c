#include "openmetadata/recent_texts.h"

#include <bit>

#include "base/bytes.h"
#include "openmetadata/query_text.h"

namespace tarn::openmetadata {
namespace {

constexpr size_t kMostRememberedBytes = 2'000;
constexpr int kSlotBits = 7;

// A pattern is a source with a gap for each plain number and string: this, and its kind.
constexpr char kGap = '\0';
constexpr char kNumberGap = '0';
constexpr char kSignedGap = '-';  // a number with or without that sign
constexpr char kStringGap = '\'';

struct Recent {
  std::string pattern;
  Recent* next = this;  // what followed it last; programs repeat their sequences too
  RecentText known;
};

std::array<Recent, 1 << kSlotBits> recent;
Recent* latest = recent.data();

bool is_decimal(char c) { return c >= '0' && c <= '9'; }

// The length of the constant that `text` starts with, if nothing in it needs the lexer, or else 0.
[[gnu::always_inline]] inline size_t plain_length(std::string_view text, char kind) {
  size_t end = 1;
  if (kind != kStringGap) {
    end += static_cast<size_t>(kind == kSignedGap && text.starts_with('-'));
    if (text.size() < end || !is_decimal(text[end - 1])) return 0;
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
    char kind = constant.starts_with('\'') ? kStringGap : kNumberGap;
    if (constant.starts_with('-')) {
      // Elsewhere the sign parts the number from what comes before.
      const bool is_apart =
          constant.begin() > source.begin() && strchr(" (,=", constant.begin()[-1]) != nullptr;
      if (is_apart)
        kind = kSignedGap;
      else
        constant.remove_prefix(1);
    }
    if (plain_length(constant, kind) != constant.size()) continue;
    pattern.append(copied, constant.begin()).append({kGap, kind});
    copied = constant.end();
  }
  return pattern.append(copied, source.end());
}

// By words, which takes a tenth of a percent off a short statement.
[[gnu::always_inline]] inline size_t common_length(std::string_view one, std::string_view other) {
  const size_t most = std::min(one.size(), other.size());
  size_t length = 0;
  for (; length + sizeof(uint64_t) <= most; length += sizeof(uint64_t)) {
    const uint64_t changes =
        load<uint64_t>(one.data() + length, 0) ^ load<uint64_t>(other.data() + length, 0);
    if (changes != 0) return length + (std::countr_zero(changes) / CHAR_BIT);
  }
  while (length < most && one[length] == other[length]) ++length;
  return length;
}

[[gnu::always_inline]] inline bool fits(std::string_view source, std::string_view pattern) {
  for (;;) {
    const size_t gap = common_length(source, pattern);
    source.remove_prefix(gap);
    if (gap == pattern.size()) return source.empty();
    const size_t length = pattern[gap] == kGap ? plain_length(source, pattern[gap + 1]) : 0;
    if (length == 0) return false;
    source.remove_prefix(length);
    pattern.remove_prefix(gap + 2);
  }
}

// Mostly the same for sources that fit one pattern.
size_t slot_of(std::string_view source) {
  uint64_t hash = 0;
  bool is_quoted = false;
  for (char before = ' '; const char c : source) {
    is_quoted ^= c == '\'';
    const bool follows_a_minus = std::exchange(before, c) == '-' && !is_decimal(c);
    if (!is_quoted && (c > '9' || follows_a_minus))
      hash = std::rotl(hash, 7) ^ static_cast<unsigned char>(c);
  }
  return (hash * 0x9E37'79B9'7F4A'7C15) >> (64 - kSlotBits);
}

RecentText& pass_by(std::string_view source) {
  static RecentText passing;
  return passing = {.text = normalize(source).text};
}

[[gnu::noinline]] RecentText& find_or_remember(std::string_view source) {
  if (source.size() > kMostRememberedBytes) return pass_by(source);
  Recent& slot = recent[slot_of(source)];
  if (!fits(source, slot.pattern)) {
    if (source.contains('\\')) return pass_by(source);  // what it means depends on a setting
    Normalized normalized = normalize(source);
    slot.pattern = pattern_of(source, normalized);
    slot.known = {.text = std::move(normalized.text)};
  }
  latest = latest->next = &slot;
  return slot.known;
}

}  // namespace

[[gnu::hot]] RecentText& recall_text(std::string_view source) {
  if (!fits(source, latest->next->pattern)) return find_or_remember(source);
  latest = latest->next;
  return latest->known;
}

}  // namespace tarn::openmetadata
