// Upper and lower case, as a collation has them.
#pragma once

#include "translate/value.h"

namespace tarn::translate {

enum class LetterCase : uint8_t { Lower, Upper };

[[nodiscard]] Value in_case(Context& context, const Value& text, LetterCase wanted, Oid collation);

// By the server.
[[nodiscard]] std::string in_case(std::string_view text, LetterCase wanted, Oid collation);

// Whether ASCII letters change case as in English; in Turkish they do not.
[[nodiscard]] bool has_plain_ascii_case(Oid collation);

}  // namespace tarn::translate
