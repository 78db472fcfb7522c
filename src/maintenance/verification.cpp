#include "maintenance/verification.h"

#include "pg/engine_host.h"
#include "pg/guard.h"
#include "sqlgen/parquet.h"
#include "table/file_check.h"
#include "table/stores.h"

namespace tarn::maintenance {
namespace {

int64_t count_rows(const DataFile& file) {
  check_file(file);
  const auto stream = pg::run_in_engine(
      fmt("SELECT num_rows FROM parquet_file_metadata({})", sqlgen::path_literal(file.path)));
  const std::optional<engine::Chunk> footer = stream->next();
  return footer ? (*footer)[0].at<int64_t>(0) : 0;
}

}  // namespace

std::optional<std::string> find_problem(const DataFile& file) {
  const auto store = store_of(file.path);
  storage::Digest found;
  try {
    found = store->digest_of(file.path, pg::check_for_interrupts);
  } catch (const Error& error) {
    if (error.sqlstate() == sqlstate::kUndefinedFile) return "the file is missing";
    return fmt("{}{}{}", error.what(), error.detail().empty() ? "" : ": ", error.detail());
  }
  if (found.bytes != file.bytes)
    return fmt("its size is {} bytes instead of {}", found.bytes, file.bytes);
  if (found.crc32 != file.crc32)
    return fmt("its CRC-32 is {} instead of {}", found.crc32, file.crc32);
  const int64_t rows = count_rows(file);
  if (rows != file.rows()) return fmt("it has {} rows instead of {}", rows, file.rows());
  return std::nullopt;
}

}  // namespace tarn::maintenance
