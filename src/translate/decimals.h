// PostgreSQL's numeric on the engine's fixed-point decimals.
//
// Widths come from the values' bounds, so arithmetic stays on 64-bit integers wherever the data
// allows. Past 38 digits the engine fails rather than rounds.
#pragma once

#include "translate/value.h"

namespace tarn::translate {

[[nodiscard]] Codec decimal_codec(Type type);

// Of an integer, or a numeric in either of its stored forms.
[[nodiscard]] Value to_decimal(const Value& value);

// An integer divided by a power of ten.
[[nodiscard]] Value with_point(const Value& whole, int scale);

// The digits after the point of a number that is written out.
[[nodiscard]] ir::Expr scale_of_text(ir::Expr text);

[[nodiscard]] Value decimal(ir::Expr sql, Type type, Bounds bounds);
[[nodiscard]] ir::Expr shown_scale_of(const Value& value);

// Casts to one type. Each keeps the scale that it shows.
void unify_decimals(Context& context, std::span<Value> values);

// `largest` bounds the quotient, where more is known than the dividend tells.
[[nodiscard]] Value divide_decimals(Context& context, const Value& dividend, const Value& divisor,
                                    double largest = HUGE_VAL);

// The square root of a quotient that is not negative, rounded to the scale that the quotient shows.
[[nodiscard]] Value root_of_decimal(const Value& quotient);

}  // namespace tarn::translate
