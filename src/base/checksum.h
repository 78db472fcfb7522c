// Bytes that end in their own CRC-32.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace tarn {

[[nodiscard]] std::string with_checksum(std::string bytes);

// Nothing if the sum is wrong.
[[nodiscard]] std::optional<std::string_view> without_checksum(std::string_view bytes);

}  // namespace tarn
