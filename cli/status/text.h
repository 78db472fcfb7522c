// The report for people.
#pragma once

#include <string>

#include "status/report.h"

namespace tarn::cli::status {

[[nodiscard]] std::string as_text(const Report& report);

// As in PostgreSQL, a kB is 1024 bytes.
[[nodiscard]] std::string size_text(int64_t bytes);

}  // namespace tarn::cli::status
