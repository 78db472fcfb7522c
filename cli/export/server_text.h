// Values as PostgreSQL prints them, with DateStyle ISO and bytea_output hex.
#pragma once

#include <string_view>

#include "model/column.h"

namespace tarn::cli::exporting {

// False if the column's type cannot hold it, as a decimal cannot hold NaN.
[[nodiscard]] bool append_printed(Column& column, std::string_view text);

}  // namespace tarn::cli::exporting
