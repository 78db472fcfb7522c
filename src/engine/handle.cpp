#include "engine/handle.h"

#include <cerrno>
#include <system_error>

namespace tarn::engine {
namespace {

// Only its text tells what an engine's error was caused by.
Error describe_file_error(const std::string& detail) {
  const auto names = [&](int error) {
    return detail.contains(std::generic_category().message(error));
  };
  return {names(ENOSPC) || names(EDQUOT) ? sqlstate::kDiskFull : sqlstate::kIoError,
          "the lake engine could not read or write a file", detail};
}

// When the engine writes a database of its own, it reports a file's failure as the database's.
bool hides_file_error(const std::string& detail) {
  return (detail.starts_with("FATAL Error") || detail.starts_with("TransactionContext Error")) &&
         (detail.contains("fsync") || detail.contains("IO Error") || detail.contains(" file \""));
}

Error describe(duckdb_error_type type, const char* message) {
  const std::string detail = message != nullptr ? message : "";
  switch (type) {
    case DUCKDB_ERROR_OUT_OF_MEMORY:
      return {sqlstate::kOutOfMemory, "the lake engine ran out of memory",
              detail.substr(0, detail.find('\n')),
              "Raise tarn.memory_limit and tarn.total_memory, or lower tarn.threads."};
    case DUCKDB_ERROR_HTTP:
      if (detail.contains("HTTP 404"))
        return {sqlstate::kUndefinedFile, "a lake file is missing", detail};
      [[fallthrough]];
    case DUCKDB_ERROR_IO:
      return describe_file_error(detail);
    default:
      if (hides_file_error(detail)) return describe_file_error(detail);
      return {sqlstate::kExternalRoutineFailed, "the lake engine failed", detail};
  }
}

}  // namespace

EngineError::EngineError(duckdb_error_type type, const char* message)
    : Error(describe(type, message)),
      is_about_a_value_(type == DUCKDB_ERROR_OUT_OF_RANGE || type == DUCKDB_ERROR_CONVERSION ||
                        type == DUCKDB_ERROR_INVALID_INPUT || type == DUCKDB_ERROR_DECIMAL ||
                        // all that is heard of a failure on another thread, late in a stream
                        type == DUCKDB_ERROR_INTERRUPT) {}

}  // namespace tarn::engine
