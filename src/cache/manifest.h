// What a bundle holds.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/type.h"
#include "storage/store.h"

namespace tarn::cache {

struct Manifest {
  storage::Digest digest;          // of the bundle
  std::map<int, Type> columns;     // by field id
  std::vector<std::string> files;  // their paths, by file_index

  [[nodiscard]] std::string serialize() const;
  // Nothing if it is damaged, or from another version of the engine.
  [[nodiscard]] static std::optional<Manifest> parse(std::string_view text);
};

}  // namespace tarn::cache
