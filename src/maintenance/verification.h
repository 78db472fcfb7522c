// Compares a data file with what the catalog says of it.
#pragma once

#include "model/data_file.h"
#include "pg/server.h"

namespace tarn::maintenance {

// Reads all of it, also from S3. Nothing if it is sound.
[[nodiscard]] std::optional<std::string> find_problem(const DataFile& file);

}  // namespace tarn::maintenance
