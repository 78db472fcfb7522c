#include "outside/file.h"

#include "base/format.h"
#include "engine/handle.h"

namespace tarn::outside {

void File::query(const std::string& sql, const Consume& consume) const try {
  run(sql, consume);
} catch (const engine::EngineError& error) {
  if (error.sqlstate() == sqlstate::kOutOfMemory) throw;
  std::string words = error.detail().substr(0, error.detail().find('\n'));
  if (const size_t at = words.find(path); at != std::string::npos) {
    words.replace(at, path.size(), name);
  }
  // The engine reports these in the same way as damage.
  if (words.contains("MAP_KEY_VALUE")) fail_unsupported("a MAP without values");
  if (words.contains("encrypted")) fail_unsupported("encryption");
  fail_invalid(words);
}

void File::fail_unsupported(const std::string& feature) const {
  throw Error(sqlstate::kFeatureNotSupported,
              fmt("file \"{}\" uses {}, which the lake engine cannot read", name, feature), {},
              "Write the file again without it.");
}

void File::fail_invalid(const std::string& reason) const {
  throw Error(sqlstate::kBadFileFormat, fmt("file \"{}\" is not valid Parquet", name), reason);
}

}  // namespace tarn::outside
