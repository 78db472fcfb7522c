// Database::read_s3: sets up the engine's httpfs extension.
#include <dlfcn.h>

#include <filesystem>

#include "base/format.h"
#include "base/text.h"
#include "engine/database.h"

namespace tarn::engine {
namespace {

// Where conda-forge and DuckDB's own installer put it, under the prefix of the engine's library.
std::string find_httpfs() {
  Dl_info library{};
  dladdr(reinterpret_cast<void*>(&duckdb_library_version), &library);
  const std::filesystem::path folder =
      std::filesystem::canonical(library.dli_fname).parent_path().parent_path() /
      "duckdb/extensions" / duckdb_library_version();
  std::error_code missing;
  for (const auto& platform : std::filesystem::directory_iterator(folder, missing)) {
    const std::filesystem::path file = platform.path() / "httpfs.duckdb_extension";
    if (std::filesystem::exists(file)) return file;
  }
  throw Error(sqlstate::kUndefinedFile, "reading from S3 needs DuckDB's httpfs extension",
              fmt("It is not under \"{}\".", folder.string()),
              "Install the package duckdb-extension-httpfs.");
}

}  // namespace

void Database::read_s3(const storage::S3Config& config) {
  const auto before = s3_.load();
  if (before && *before == config) return;
  const auto quote = [](const std::string& text) { return enclose(text, '\''); };
  Connection connection(*this);
  const auto run = [&](const std::string& sql) { connection.run(sql, [](const Chunk&) {}); };
  if (!before) {
    run("LOAD " + quote(find_httpfs()));
    // No name is ever used for two contents.
    run("SET GLOBAL enable_http_metadata_cache = true");
  }
  run(fmt("SET GLOBAL http_timeout = {}", config.timeout_seconds));
  try {
    // Every key is given, or the engine would take it from the environment.
    run(
        fmt("CREATE OR REPLACE SECRET tarn (TYPE s3, KEY_ID {}, SECRET {}, SESSION_TOKEN {}, "
            "REGION {}, ENDPOINT {}, URL_STYLE '{}', USE_SSL {})",
            quote(config.key_id), quote(config.secret), quote(config.session_token),
            quote(config.region), quote(config.endpoint), config.is_path_style ? "path" : "vhost",
            config.use_tls));
  } catch (const EngineError&) {  // its words could quote the statement
    throw Error(sqlstate::kInvalidParameterValue, "the lake engine does not accept the S3 secret");
  }
  s3_ = std::make_shared<const storage::S3Config>(config);
}

}  // namespace tarn::engine
