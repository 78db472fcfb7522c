// The keys of ORDER BY, in queries, windows and aggregates alike.
#pragma once

#include "translate/value.h"

namespace tarn::translate {

// A value of a target list, with the clause that sorts or groups by it.
struct Ordered {
  const SortGroupClause* clause;
  Value value;
  Oid collation;
};

// `value_of` translates the entries of `targets` that the clauses name.
[[nodiscard]] std::vector<Ordered> keys_of(
    const List* clauses, const List* targets,
    const std::function<Value(const TargetEntry&)>& value_of);

[[nodiscard]] ir::SortKey sort_key(Context& context, const Ordered& key);

// Each is a clause with its keyword, and is empty without keys.
[[nodiscard]] ir::Expr order_by(std::span<const ir::SortKey> keys);
[[nodiscard]] ir::Expr order_by(Context& context, std::span<const Ordered> keys);
[[nodiscard]] ir::Expr partition_by(Context& context, std::span<const Ordered> keys);

// A condition that holds for the first `count` rows in this order and those that tie with them, and
// for few others. It needs no sort key of text. It must be computed on just the rows to be sorted.
[[nodiscard]] ir::Expr may_be_among_first(Context& context, std::span<const Ordered> keys,
                                          int64_t count);

}  // namespace tarn::translate
