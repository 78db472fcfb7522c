// Regular expressions, and SIMILAR TO, which PostgreSQL turns into one.
#include "translate/allow_list.h"
#include "translate/character_classes.h"
#include "translate/comparisons.h"
#include "translate/letter_case.h"

namespace tarn::translate {
namespace {

// The flags at `index`, if there are any and they are all `allowed`.
std::string flags_of(const Call& call, size_t index, std::string_view allowed) {
  if (call.arguments.size() <= index) return {};
  const std::string& flags = constant_text(call[index], "the flags of a regular expression");
  if (flags.find_first_not_of(allowed) != std::string::npos)
    refuse("these flags of a regular expression");
  return flags;
}

Regex regex_of(const Call& call, bool ignores_case) {
  require_deterministic(call.collation);
  const std::string& pattern = constant_text(call[1], "a regular expression");
  if ((ignores_case || pattern.starts_with("(?i)")) && !has_plain_ascii_case(call.collation))
    refuse_under("ignoring case", call.collation);
  const std::optional<Regex> regex =
      convert_regex(pattern, ignores_case,
                    [&](std::string_view name) { return character_class(name, call.collation); });
  if (!regex) refuse("this regular expression");
  return *regex;
}

Regex regex_with_extents(const Call& call, bool ignores_case) {
  Regex regex = regex_of(call, ignores_case);
  if (!regex.has_same_extents) refuse("a regular expression that can match in several ways");
  return regex;
}

// In parentheses, or the engine would turn a simple one into a LIKE that backtracks.
ir::Expr is_match(const Value& text, const Regex& regex) {
  return ir::call("regexp_matches($0, $1)",
                  {text.sql, ir::literal({Kind::Text}, fmt("({})", regex.for_engine))});
}

Rule matching(const char* pattern, bool ignores_case) {
  return [=](const Call& call) {
    const Regex regex = regex_of(call, ignores_case || flags_of(call, 2, "i").contains('i'));
    return boolean(ir::call(pattern, {is_match(call[0], regex)}));
  };
}

Rule matched_text(bool prefers_capture) {
  return [=](const Call& call) {
    const Regex regex = regex_with_extents(call, false);
    return computed(TEXTOID, ir::call("(CASE WHEN $0 THEN regexp_extract($1, $2, $3) END)",
                                      {is_match(call[0], regex), call[0].sql,
                                       ir::literal({Kind::Text}, regex.for_engine),
                                       integer(prefers_capture && regex.captures > 0 ? 1 : 0)}));
  };
}

// RE2 writes \& as \0. The engine makes strings outside its memory limit, so they must stay short.
std::string replacement_for(std::string text, const Regex& regex, bool is_global) {
  constexpr size_t kLongestOnce = 256;
  constexpr size_t kLongestRepeated = 16;
  if (text.size() > (is_global ? kLongestRepeated : kLongestOnce) ||
      std::ranges::count(text, '\\') > 9)
    refuse("a long replacement");
  for (size_t mark = text.find('\\'); mark != std::string::npos; mark = text.find('\\', mark + 2)) {
    char& next = text[mark + 1];
    if (next == '&') {
      next = '0';
    } else if (next != '\\' && (next < '1' || next > '0' + std::min(regex.captures, 9))) {
      refuse("this escape in a replacement");
    }
  }
  return text;
}

Value replace_matches(const Call& call) {
  const std::string flags = flags_of(call, 3, "gi");
  const bool is_global = flags.contains('g');
  const Regex regex = regex_with_extents(call, flags.contains('i'));
  if (is_global && regex.can_be_empty) refuse("replacing every match of what can be empty");
  const std::string replacement =
      replacement_for(constant_text(call[2], "a replacement"), regex, is_global);
  return computed(TEXTOID, ir::call(is_global ? "regexp_replace($*, 'g')" : "regexp_replace($*)",
                                    {call[0].sql, ir::literal({Kind::Text}, regex.for_engine),
                                     ir::literal({Kind::Text}, replacement)}));
}

}  // namespace

void allow_regex_functions(AllowList& list) {
  list.add({F_TEXTREGEXEQ, F_REGEXP_LIKE_TEXT_TEXT, F_REGEXP_LIKE_TEXT_TEXT_TEXT},
           matching("$0", false));
  list.add({F_TEXTREGEXNE}, matching("(NOT $0)", false));
  list.add({F_TEXTICREGEXEQ}, matching("$0", true));
  list.add({F_TEXTICREGEXNE}, matching("(NOT $0)", true));
  list.add({F_SUBSTRING_TEXT_TEXT}, matched_text(true));
  list.add({F_REGEXP_SUBSTR_TEXT_TEXT}, matched_text(false));
  list.add({F_REGEXP_REPLACE_TEXT_TEXT_TEXT, F_REGEXP_REPLACE_TEXT_TEXT_TEXT_TEXT},
           replace_matches);
}

}  // namespace tarn::translate
