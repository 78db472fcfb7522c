#include "translate/letter_case.h"

extern "C" {
#include <catalog/pg_collation.h>
#include <utils/formatting.h>
}

#include "base/utf8.h"
#include "pg/memory.h"
#include "translate/icu.h"

namespace tarn::translate {
namespace {

// libc and the builtin provider map each character to one other, so the server can list them.
engine::TextMapping case_by_table(LetterCase wanted, Oid collation) {
  constexpr char32_t kEndOfCases = 0x20000;  // no later plane has a letter with case
  const char32_t end = GetDatabaseEncoding() == PG_UTF8 ? kEndOfCases : 0x80;
  std::string all;
  for (char32_t code = 1; code < end; ++code) {
    if (!is_surrogate(code)) append_utf8(all, code);
  }
  const std::string changed = in_case(all, wanted, collation);
  if (end < kEndOfCases && !is_ascii(changed)) refuse_under("changing case", collation);
  std::unordered_map<char32_t, char32_t> changes;
  for (std::string_view from = all, to = changed; !from.empty() && !to.empty();) {
    const char32_t before = take_character(from);
    const char32_t after = take_character(to);
    if (before != after) changes.emplace(before, after);
  }
  return [changes = std::move(changes)](std::string_view text, std::string& result) {
    result.clear();
    while (!text.empty()) {
      const char32_t code = take_character(text);
      const auto change = changes.find(code);
      append_utf8(result, change != changes.end() ? change->second : code);
    }
  };
}

int64_t lend_case(LetterCase wanted, Oid collation) {
  static std::map<std::pair<Oid, LetterCase>, int64_t> lent;
  if (const auto found = lent.find({collation, wanted}); found != lent.end()) return found->second;
  const pg_locale_struct& locale = locale_of(collation);
  engine::TextMapping mapping =
      locale.provider == COLLPROVIDER_ICU && GetDatabaseEncoding() == PG_UTF8
          ? icu_case(locale, wanted == LetterCase::Upper)
          : case_by_table(wanted, collation);
  return lent[{collation, wanted}] = engine::lend(std::move(mapping));
}

}  // namespace

Value in_case(Context& context, const Value& text, LetterCase wanted, Oid collation) {
  require_deterministic(collation);
  const pg_locale_struct& locale = locale_of(collation);
  const ir::Expr is_not_ascii = ir::call("(strlen($0) <> length($0))", {text.sql});
  const ir::Expr as_ascii =
      ir::call(wanted == LetterCase::Lower ? "lower($0)" : "upper($0)", {text.sql});
  // There a letter's case depends on its neighbours, by rules that only the server has.
  if (locale.provider == COLLPROVIDER_BUILTIN && locale.info.builtin.casemap_full)
    return text.with(context.guard(is_not_ascii, as_ascii));
  const ir::Expr by_locale = ir::call(
      "tarn_map_text($0, $1)", {text.sql, integer(lend_case(wanted, collation), Kind::Int64)});
  if (!has_plain_ascii_case(collation)) return text.with(by_locale);
  // Most text is ASCII, which the engine's own functions change faster.
  return text.with(
      ir::call("(CASE WHEN $0 THEN $1 ELSE $2 END)", {is_not_ascii, by_locale, as_ascii}));
}

std::string in_case(std::string_view text, LetterCase wanted, Oid collation) {
  char* changed = pg::call(wanted == LetterCase::Lower ? str_tolower : str_toupper,
                           pg::copy_string(text), text.size(), collation);
  return changed;
}

bool has_plain_ascii_case(Oid collation) {
  constexpr std::string_view kLower = "abcdefghijklmnopqrstuvwxyz";
  constexpr std::string_view kUpper = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";
  return in_case(kLower, LetterCase::Upper, collation) == kUpper &&
         in_case(kUpper, LetterCase::Lower, collation) == kLower;
}

}  // namespace tarn::translate
