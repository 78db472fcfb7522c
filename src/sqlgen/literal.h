// The only way that a value or a type gets into engine SQL.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "model/scalar.h"

namespace tarn::sqlgen {

[[nodiscard]] std::string type_name(Type type);
[[nodiscard]] std::string quote(std::string_view text);

// An expression of exactly `type`. Lists and intervals can only be NULL.
[[nodiscard]] std::string literal(Type type, const std::optional<Scalar>& value);

}  // namespace tarn::sqlgen
