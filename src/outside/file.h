// A Parquet file from another writer, on the local disk.
#pragma once

#include <functional>
#include <string>

#include "engine/chunk.h"

namespace tarn::outside {

struct File {
  using Consume = std::function<void(const engine::Chunk&, size_t row)>;

  std::string path;
  std::string name;  // as the user knows it
  // Runs a statement in the engine.
  std::function<void(const std::string& sql, const Consume&)> run;

  // As run(), but blames a failure on the file.
  void query(const std::string& sql, const Consume& consume) const;

  [[noreturn]] void fail_unsupported(const std::string& feature) const;
  [[noreturn]] void fail_invalid(const std::string& reason) const;
};

}  // namespace tarn::outside
