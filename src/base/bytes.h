// Unaligned loads and stores, and the text forms of bytes.
#pragma once

#include <cstddef>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>

namespace tarn {

template <typename T>
[[nodiscard]] T load(const void* array, size_t index = 0) {
  T value;
  std::memcpy(&value, static_cast<const char*>(array) + (index * sizeof(T)), sizeof(T));
  return value;
}

template <typename T>
void store(void* array, size_t index, const T& value) {
  std::memcpy(static_cast<char*>(array) + (index * sizeof(T)), &value, sizeof(T));
}

template <typename T>
[[nodiscard]] std::string_view bytes_of(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof(T)};
}

[[nodiscard]] bool is_ascii(std::string_view bytes);
[[nodiscard]] std::string to_hex(std::string_view bytes);  // upper case
[[nodiscard]] std::optional<std::string> from_hex(std::string_view hex);

// Sixteen bytes as 8-4-4-4-12 lower-case digits.
[[nodiscard]] std::string format_uuid(std::string_view bytes);

}  // namespace tarn
