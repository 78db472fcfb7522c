#pragma once

#include "common/json.h"

namespace tarn::cli::serve {

// Applies an RFC 6902 patch. Throws a 400 if it is malformed, an operation fails, or it would grow
// the document without measure.
[[nodiscard]] Json patched(Json document, const Json& patch);

}  // namespace tarn::cli::serve
