// The table within a sheet or separated text: the rows between its header and its footer.
#pragma once

#include <functional>
#include <memory>

#include "import/read/reader.h"

namespace tarn::cli::importing {

// Each call starts again at the first row.
using OpenRows = std::function<std::unique_ptr<RowSource>()>;

// In separated text a row of another width has lost or gained a separator. A sheet's rows just end
// at their last value.
enum class Widths : uint8_t { Equal, Any };

[[nodiscard]] std::unique_ptr<Reader> read_grid(const OpenRows& open, Widths widths,
                                                const ReadOptions& options);

}  // namespace tarn::cli::importing
