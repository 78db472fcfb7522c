// The reader of each format. All throw Error for a file that they cannot read.
#pragma once

#include <functional>

#include "import/read/byte_stream.h"
#include "import/read/reader.h"

namespace tarn::cli::importing {

// Each call starts again at the first byte.
using OpenBytes = std::function<Bytes()>;

[[nodiscard]] std::unique_ptr<Reader> read_separated(const OpenBytes& open,
                                                     const ReadOptions& options);

// Objects, one to a line or in any layout, or one array of them. Each key is a field.
[[nodiscard]] std::unique_ptr<Reader> read_json(Bytes bytes, const ReadOptions& options);

[[nodiscard]] std::unique_ptr<Reader> read_xlsx(const std::string& path,
                                                const ReadOptions& options);

[[nodiscard]] std::unique_ptr<Reader> read_parquet(const std::string& path);

}  // namespace tarn::cli::importing
