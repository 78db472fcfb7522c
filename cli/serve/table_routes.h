// OpenMetadata 0.9's routes for tables.
#pragma once

#include <vector>

#include "serve/route.h"

namespace tarn::cli::serve {

[[nodiscard]] std::vector<Route> read_routes();
[[nodiscard]] std::vector<Route> write_routes();

}  // namespace tarn::cli::serve
