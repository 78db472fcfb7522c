// The CRC-32 of local files that never change.
//
// A file is summed once after each server start and whenever the file system says that it changed.
// Backends share the verdict.
#pragma once

#include <cstdint>

#include "storage/local_file.h"

namespace tarn::pg {

// `expected`, without reading the file, if it is known to have that sum.
[[nodiscard]] uint32_t checksum_of(const storage::LocalFile& file, uint32_t expected);

// Whether the file is known to have that size and sum. This spares opening it.
[[nodiscard]] bool is_known_intact(const std::string& path, int64_t bytes, uint32_t crc32);

// For the writer, which has just summed the file.
void trust_checksum(const storage::LocalFile& file, uint32_t crc32);

}  // namespace tarn::pg
