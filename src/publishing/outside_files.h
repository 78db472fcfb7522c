// Whether Iceberg readers can take a file of another writer's as it is.
#pragma once

#include "iceberg/name_mapping.h"
#include "model/data_file.h"

namespace tarn::publishing {

// Reads the file's footer. If it will do but has no field ids, its names are added to the mapping.
[[nodiscard]] bool admit_outside_file(const DataFile& file, bool is_widened,
                                      iceberg::NameMapping& mapping);

}  // namespace tarn::publishing
