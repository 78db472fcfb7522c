// Calls of the ICU library that the server is linked with. They are safe on any thread.
#pragma once

#include "engine/text_functions.h"
#include "translate/collations.h"

namespace tarn::translate {

// All take a locale of the ICU provider.
[[nodiscard]] engine::TextOrder icu_order(const pg_locale_struct& locale);
[[nodiscard]] engine::TextMapping icu_sort_key(const pg_locale_struct& locale);
[[nodiscard]] engine::TextMapping icu_case(const pg_locale_struct& locale, bool is_upper);

}  // namespace tarn::translate
