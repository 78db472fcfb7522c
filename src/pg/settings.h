// The tarn.* settings.
#pragma once

#include <cstddef>
#include <cstdint>

#include "pg/moment.h"

namespace tarn::settings {

enum class Pushdown : uint8_t { Off, Scan, On };

[[nodiscard]] Pushdown pushdown();
[[nodiscard]] int64_t inline_rows();
[[nodiscard]] int64_t direct_rows();
[[nodiscard]] size_t write_buffer_bytes();
[[nodiscard]] int64_t memory_limit_bytes();
[[nodiscard]] int threads();
[[nodiscard]] int64_t cache_size_bytes();
[[nodiscard]] int total_threads();
[[nodiscard]] int64_t total_memory_bytes();
[[nodiscard]] int share_timeout_milliseconds();

[[nodiscard]] std::string default_storage();
[[nodiscard]] std::string admin_role();
[[nodiscard]] int64_t min_storage_bytes();
[[nodiscard]] int s3_timeout_seconds();
[[nodiscard]] int maintenance_interval_milliseconds();
[[nodiscard]] int timeseries_naptime_milliseconds();
[[nodiscard]] int64_t history_retention_micros();
[[nodiscard]] std::optional<Moment> as_of();

void define();

}  // namespace tarn::settings
