// One value of a Type, and its text form in the catalog's statistics.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include "model/type.h"

namespace tarn {

// Floats are doubles, strings are bytes, and all else is the integer that Kind describes.
using Scalar = std::variant<Int128, double, std::string>;

// DuckLake's strings, which depend on no setting. Nothing for a year outside 1 to 9999.
[[nodiscard]] std::optional<std::string> format_scalar(const Scalar& value, Type type);
[[nodiscard]] std::optional<Scalar> parse_scalar(std::string_view text, Type type);

}  // namespace tarn
