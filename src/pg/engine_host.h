// This backend's engine: opened on first use, and sized to its share of the server's budget
// whenever a driver starts and no other lives.
#pragma once

#include "pg/server.h"

#include "engine/stream.h"

namespace tarn::pg {

[[nodiscard]] std::shared_ptr<engine::Database> engine_database();

// An engine::Sleep that takes interrupts, so that cancel and statement_timeout work.
void sleep_until_readable(int descriptor);

[[nodiscard]] std::unique_ptr<engine::Stream> run_in_engine(std::string sql);

// A path for this backend's temporary files, which a server restart clears. Its parent exists.
[[nodiscard]] std::string temporary_path(std::string_view name);

}  // namespace tarn::pg
