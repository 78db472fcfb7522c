#include "translate/character_classes.h"

#include <cwctype>

#ifdef USE_ICU
#include <unicode/uchar.h>
#endif

extern "C" {
#include <catalog/pg_collation.h>
#include <common/unicode_category.h>
}

#include "base/utf8.h"

namespace tarn::translate {
namespace {

// The tests that the server's own matcher makes under each provider.
struct ClassTests {
  std::string_view name;
  std::string_view ascii;  // pairs of first and last, for the C locale
  int (*libc)(wint_t, locale_t);
  bool (*builtin)(pg_wchar, bool is_posix);
#ifdef USE_ICU
  UBool (*icu)(UChar32);
#define TARN_ICU(test) test
#else
#define TARN_ICU(test)
#endif
};

template <bool (*kTest)(pg_wchar)>
bool in_any_variant(pg_wchar code, bool /*is_posix*/) {
  return kTest(code);
}

constexpr auto kClassTests = std::to_array<ClassTests>({
    {"digit", "09", iswdigit_l, pg_u_isdigit, TARN_ICU(u_isdigit)},
    {"alnum", "09AZaz", iswalnum_l, pg_u_isalnum, TARN_ICU(u_isalnum)},
    {"alpha", "AZaz", iswalpha_l, in_any_variant<pg_u_isalpha>, TARN_ICU(u_isalpha)},
    {"upper", "AZ", iswupper_l, in_any_variant<pg_u_isupper>, TARN_ICU(u_isupper)},
    {"lower", "az", iswlower_l, in_any_variant<pg_u_islower>, TARN_ICU(u_islower)},
    {"space", "\t\r  ", iswspace_l, in_any_variant<pg_u_isspace>, TARN_ICU(u_isspace)},
});
#undef TARN_ICU

bool is_member(const ClassTests& tests, const pg_locale_struct& locale, char32_t code) {
  if (locale.provider == COLLPROVIDER_BUILTIN)
    return tests.builtin(code, !locale.info.builtin.casemap_full);
#ifdef USE_ICU
  if (locale.provider == COLLPROVIDER_ICU) return tests.icu(static_cast<UChar32>(code)) != 0;
#endif
  return tests.libc(code, locale.info.lt) != 0;
}

CharacterSet members_of(const ClassTests& tests, const pg_locale_struct& locale) {
  constexpr char32_t kEndOfClasses = 0x40000;  // the later planes hold no letter, digit or space
  CharacterSet members;
  if (locale.ctype_is_c) {
    for (size_t i = 0; i < tests.ascii.size(); i += 2)
      members.emplace_back(tests.ascii[i], tests.ascii[i + 1]);
    return members;
  }
  // In another encoding the engine sees only ASCII.
  const char32_t end = GetDatabaseEncoding() == PG_UTF8 ? kEndOfClasses : 0x80;
  for (char32_t code = 1; code < end; ++code) {
    if (is_surrogate(code) || !is_member(tests, locale, code)) continue;
    if (members.empty() || members.back().second != code - 1) members.emplace_back(code, code);
    members.back().second = code;
  }
  return members;
}

}  // namespace

std::optional<CharacterSet> character_class(std::string_view name, Oid collation) {
  const auto* tests = std::ranges::find(kClassTests, name, &ClassTests::name);
  if (tests == kClassTests.end()) return std::nullopt;
  static std::map<std::pair<Oid, std::string_view>, CharacterSet> known;
  CharacterSet& members = known[{collation, tests->name}];
  if (members.empty()) members = members_of(*tests, locale_of(collation));
  return members;
}

}  // namespace tarn::translate
