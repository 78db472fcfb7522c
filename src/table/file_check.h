// Makes sure that a data file is the one that was written, before the engine reads it.
//
// Parquet pages carry no checksum, so damage can read as other values. S3 checks a file when it is
// uploaded and keeps sums of its own, so there the engine is only given the secret.
#pragma once

#include "model/data_file.h"

namespace tarn {

// Throws an Error that names the file.
void check_file(const DataFile& file);

// The same, unless the file is on S3 and its copy in the cache will be read.
void check_file_to_read(const DataFile& file, bool is_cached);

// For the writer, which has just summed the file.
void trust_file(const DataFile& file);

[[noreturn]] void fail_damaged(const DataFile& file, const std::string& detail);

}  // namespace tarn
