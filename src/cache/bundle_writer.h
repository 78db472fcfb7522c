// Copies files into a new bundle.
#pragma once

#include <map>
#include <span>

#include "model/data_file.h"

namespace tarn::cache {

// Each run has files that read alike. Returns the types of the fields that can be read from it.
[[nodiscard]] std::map<int, Type> write_bundle(const std::string& path,
                                               std::span<const std::vector<const DataFile*>> runs,
                                               std::span<const Field> fields);

}  // namespace tarn::cache
