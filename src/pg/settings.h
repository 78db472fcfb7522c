// The tarn.* settings.
#pragma once

#include <cstddef>
#include <cstdint>

namespace tarn::settings {

enum class Pushdown : uint8_t { Off, Scan, On };

[[nodiscard]] Pushdown pushdown();
[[nodiscard]] int64_t inline_rows();
[[nodiscard]] size_t write_buffer_bytes();
[[nodiscard]] int64_t memory_limit_bytes();
[[nodiscard]] int threads();

void define();

}  // namespace tarn::settings
