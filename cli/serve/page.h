// The web page, whose source is in web/: its files, and the routes that it needs beyond
// OpenMetadata's.
#pragma once

#include <optional>
#include <vector>

#include "serve/http.h"
#include "serve/route.h"

namespace tarn::cli::serve {

[[nodiscard]] std::vector<Route> page_routes();

// The files are the same for everyone, and need no login.
[[nodiscard]] std::optional<Response> page_asset(const Request& request);

}  // namespace tarn::cli::serve
