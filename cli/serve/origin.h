// Keeps other sites' pages away from the API, to which a browser may attach a remembered login.
#pragma once

#include <set>
#include <string>

#include "serve/http.h"

namespace tarn::cli::serve {

// Throws a 403 unless Host is loopback or one of `hosts`, which defeats DNS rebinding, and Origin
// is absent or this server.
void check_host_and_origin(const Request& request, const std::set<std::string>& hosts);

// What every response has, unless it brings its own.
[[nodiscard]] Fields security_headers();

}  // namespace tarn::cli::serve
