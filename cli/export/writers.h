// The rows of a query as a file, in bounded memory. Both throw Error or db::Error.
#pragma once

#include "db/connection.h"
#include "output/output_file.h"

namespace tarn::cli::exporting {

struct Written {
  int64_t rows = 0;
  int64_t guarded = 0;  // texts that got an apostrophe
};

[[nodiscard]] Written write_csv(db::Connection& connection, const std::string& query,
                                OutputFile& file, char separator, bool guards_formulas);

[[nodiscard]] Written write_parquet(db::Connection& connection, const std::string& query,
                                    const std::string& path);

}  // namespace tarn::cli::exporting
