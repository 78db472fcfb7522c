#include "translate/icu.h"

#ifdef USE_ICU
#include <unicode/ustring.h>
#endif

namespace tarn::translate {

#ifdef USE_ICU

namespace {

void check_icu(UErrorCode status) {
  if (U_FAILURE(status) != 0) throw std::runtime_error(u_errorName(status));
}

// Fills `out` by a function that returns the size it needs, and is called again if that is more.
template <typename String, typename Write>
void fill(String& out, size_t likely_size, Write write) {
  out.resize(likely_size);
  for (bool fits = false; !fits;) {
    UErrorCode status = U_ZERO_ERROR;
    const int32_t size = write(out.data(), static_cast<int32_t>(out.size()), &status);
    fits = std::cmp_less_equal(size, out.size());
    if (fits) check_icu(status);
    out.resize(size);
  }
}

const std::u16string& to_utf16(std::string_view text) {
  constexpr size_t kLongest = 1U << 29U;  // what is made of it must have a length of 32 bits
  if (text.size() > kLongest) throw std::length_error("text is too long for a collation");
  thread_local std::u16string wide;
  fill(wide, text.size(), [&](UChar* into, int32_t room, UErrorCode* status) {
    int32_t size = 0;
    u_strFromUTF8(into, room, &size, text.begin(), static_cast<int32_t>(text.size()), status);
    return size;
  });
  return wide;
}

}  // namespace

engine::TextOrder icu_order(const pg_locale_struct& locale) {
  return [collator = locale.info.icu.ucol](std::string_view a, std::string_view b) -> int {
    UErrorCode status = U_ZERO_ERROR;
    const UCollationResult order =
        ucol_strcollUTF8(collator, a.begin(), static_cast<int32_t>(a.size()), b.begin(),
                         static_cast<int32_t>(b.size()), &status);
    check_icu(status);
    return order;
  };
}

engine::TextMapping icu_sort_key(const pg_locale_struct& locale) {
  return [collator = locale.info.icu.ucol](std::string_view text, std::string& key) {
    const std::u16string& wide = to_utf16(text);
    fill(key, (2 * text.size()) + 16, [&](char* into, int32_t room, UErrorCode* /*status*/) {
      return ucol_getSortKey(collator, wide.data(), static_cast<int32_t>(wide.size()),
                             reinterpret_cast<uint8_t*>(into), room);
    });
    if (key.empty()) check_icu(U_INTERNAL_PROGRAM_ERROR);
    key += text;  // breaks ties; the key ends in its only zero
  };
}

engine::TextMapping icu_case(const pg_locale_struct& locale, bool is_upper) {
  return [name = std::string(locale.info.icu.locale),
          change = is_upper ? u_strToUpper : u_strToLower](std::string_view text,
                                                           std::string& result) {
    const std::u16string& wide = to_utf16(text);
    thread_local std::u16string changed;
    fill(changed, wide.size(), [&](UChar* into, int32_t room, UErrorCode* status) {
      return change(into, room, wide.data(), static_cast<int32_t>(wide.size()), name.c_str(),
                    status);
    });
    fill(result, text.size(), [&](char* into, int32_t room, UErrorCode* status) {
      int32_t size = 0;
      u_strToUTF8(into, room, &size, changed.data(), static_cast<int32_t>(changed.size()), status);
      return size;
    });
  };
}

#else

engine::TextOrder icu_order(const pg_locale_struct& /*locale*/) { refuse("ICU"); }
engine::TextMapping icu_sort_key(const pg_locale_struct& /*locale*/) { refuse("ICU"); }
engine::TextMapping icu_case(const pg_locale_struct& /*locale*/, bool /*is_upper*/) {
  refuse("ICU");
}

#endif

}  // namespace tarn::translate
