// Casts between text and other types, in the plain forms that both systems read and write alike.
#pragma once

#include "translate/value.h"

namespace tarn::translate {

// The engine fails on any other form.
[[nodiscard]] Value parse_text(Context& context, const Value& text, Oid type);

[[nodiscard]] ir::Expr print_value(Context& context, const Value& value);

[[noreturn]] void refuse_cast(const Value& operand, Oid type);

}  // namespace tarn::translate
