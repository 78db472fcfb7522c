// gzip and zstd, known by their first bytes. Damage and a missing end are errors.
#pragma once

#include <string_view>

#include "import/read/byte_stream.h"

namespace tarn::cli::importing {

// "gzip", "zstd" or "". Refuses the other well-known kinds.
[[nodiscard]] std::string_view compression_of(std::string_view head);

[[nodiscard]] Bytes decompress(Bytes source, std::string_view compression);

}  // namespace tarn::cli::importing
