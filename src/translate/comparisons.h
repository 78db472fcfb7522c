// Equality and order, for operators, grouping and sorting alike.
#pragma once

#include "translate/value.h"

namespace tarn::translate {

// What an operator is on the allow-list, if it is a comparison.
[[nodiscard]] std::optional<Comparison> comparison_of(Oid operator_oid);
[[nodiscard]] Comparison require_comparison(Oid operator_oid);

[[nodiscard]] std::string_view symbol_of(Comparison comparison);

// Brings values to types that the engine compares as PostgreSQL does, or refuses.
void make_comparable(Context& context, Comparison comparison, Oid collation,
                     std::span<Value> values);
[[nodiscard]] Value comparable(Context& context, Comparison comparison, Oid collation, Value value);

[[nodiscard]] Value compare(Context& context, Comparison comparison, Oid collation, Value left,
                            Value right);

// `symbol` is <> or IS DISTINCT FROM.
[[nodiscard]] ir::Expr differs(std::string_view symbol, const ir::Expr& left,
                               const ir::Expr& right);

[[nodiscard]] Value boolean(ir::Expr sql);
[[nodiscard]] Value all_of(std::span<const Value> conditions);
[[nodiscard]] Value any_of(std::span<const Value> conditions);

// Equal values can print differently: 0 and -0, or 1.0 and 1.00. Which of them PostgreSQL keeps
// depends on the order of its rows.
[[nodiscard]] inline bool has_variants(const Value& value) {
  return value.shown_scale != nullptr || value.can_be_negative_zero;
}

}  // namespace tarn::translate
