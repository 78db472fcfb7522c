// Remembers normalized texts, since most statements differ from a recent one only in constants.
#pragma once

#include <string_view>

namespace tarn::openmetadata {

// The text of normalize(source). It lasts until the next call.
[[nodiscard]] std::string_view normalized_text(std::string_view source);

}  // namespace tarn::openmetadata
