// The report for Prometheus, in its text format.
#pragma once

#include <string>

#include "status/report.h"

namespace tarn::cli::status {

inline constexpr const char* kMetricsType = "text/plain; version=0.0.4; charset=utf-8";

[[nodiscard]] std::string as_metrics(const Report& report);

}  // namespace tarn::cli::status
