// Integer arithmetic, and that of bounds.
#pragma once

#include "translate/value.h"

namespace tarn::translate {

[[nodiscard]] Bounds bounds_of_sum(Bounds a, Bounds b);
[[nodiscard]] Bounds bounds_of_difference(Bounds a, Bounds b);
[[nodiscard]] Bounds bounds_of_product(Bounds a, Bounds b);

// A cast that is there to fail. The engine drops a bare one from a comparison with a constant.
[[nodiscard]] inline ir::Expr checked_cast(ir::Expr sql, Type type) {
  return ir::call("greatest($0)", {cast(std::move(sql), type)});
}

// Of a whole number of any engine type. The engine fails if it does not fit.
[[nodiscard]] Value cast_integer(Context& context, const Value& value, Oid type);

}  // namespace tarn::translate
