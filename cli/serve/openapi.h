#pragma once

#include <span>
#include <string>

#include "serve/route.h"

namespace tarn::cli::serve {

inline constexpr const char* kOpenApiPath = "/api/openapi.json";

// Describes the routes in OpenAPI 3.1.
[[nodiscard]] std::string openapi_document(std::span<const Route> routes);

}  // namespace tarn::cli::serve
