// Finds the separator and the escapes of separated text, by trying each on its first rows.
#pragma once

#include "import/read/csv.h"

namespace tarn::cli::importing {

// `head` may end in the middle of a row.
[[nodiscard]] Dialect detect_dialect(std::string_view head, const ReadOptions& options);

// Whether this is the line "sep=;" by which a file tells Excel its separator.
[[nodiscard]] bool is_separator_line(std::string_view line);

}  // namespace tarn::cli::importing
