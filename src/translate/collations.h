// The engine compares text by its bytes. These tell where that is right, and elsewhere lend it the
// library that PostgreSQL itself compares with.
#pragma once

#include "translate/value.h"

extern "C" {
#include <utils/pg_locale.h>
}

namespace tarn::translate {

[[nodiscard]] const pg_locale_struct& locale_of(Oid collation);
[[noreturn]] void refuse_under(std::string_view what, Oid collation);

// Equal strings have equal bytes.
void require_deterministic(Oid collation);

// Strings sort as their bytes do.
[[nodiscard]] bool has_byte_order(Oid collation);
void require_byte_order(Oid collation);

// Whether a value is text that does not sort as its bytes do.
[[nodiscard]] bool is_linguistic(const Value& value, Oid collation);

// The argument by which the functions of engine/text_functions.h know the collation's order.
[[nodiscard]] ir::Expr collation_order(Oid collation);

// Bytes that sort as the text does. Only ICU has them: glibc's strxfrm can contradict its strcoll.
[[nodiscard]] ir::Expr collation_key(const Value& text, Oid collation);

}  // namespace tarn::translate
