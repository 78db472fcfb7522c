// PostgreSQL's numeric as a Decimal and back, without going through text.
//
// The server keeps the layout private, but it is its on-disk format and so cannot change.
#pragma once

#include "pg/server.h"

#include "base/decimal.h"

namespace tarn {

// `payload` is the detoasted value after its length word. The result has the value's own scale.
// Nothing for NaN, infinity and more than 38 digits.
[[nodiscard]] std::optional<Decimal> numeric_to_decimal(std::string_view payload);

// Allocates, so call it under pg::call.
[[nodiscard]] Datum decimal_to_numeric(Decimal value);

}  // namespace tarn
