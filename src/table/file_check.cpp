#include "table/file_check.h"

#include "pg/guard.h"

#include <fcntl.h>

#include "catalog/secrets.h"
#include "pg/checksums.h"
#include "pg/engine_host.h"
#include "storage/local_file.h"
#include "storage/uri.h"

namespace tarn {
namespace {

constexpr const char* kHint = "Restore the file from a backup.";

storage::LocalFile open_data_file(const DataFile& file) try {
  return {file.path, O_RDONLY};
} catch (const Error& error) {
  if (error.sqlstate() != sqlstate::kUndefinedFile) throw;
  throw Error(error.sqlstate(), fmt("lake file \"{}\" is missing", file.path), {}, kHint);
}

}  // namespace

void check_file(const DataFile& file) {
  if (storage::is_on_s3(file.path)) {
    pg::engine_database()->read_s3(catalog::s3_config_for(file.path));
    return;
  }
  if (pg::is_known_intact(file.path, file.bytes, file.crc32)) return;
  const storage::LocalFile local = open_data_file(file);
  const struct stat status = local.status();
  if (status.st_size != file.bytes) {
    fail_damaged(file, fmt("It has {} bytes instead of {}.", status.st_size, file.bytes));
  }
  if (const uint32_t found = pg::checksum_of(local, file.crc32); found != file.crc32) {
    fail_damaged(file, fmt("Its CRC-32 is {} instead of {}.", found, file.crc32));
  }
}

void check_file_to_read(const DataFile& file, bool is_cached) {
  // The cache must not hide the loss of a file until it is too late for the backups.
  if (!is_cached || !storage::is_on_s3(file.path)) check_file(file);
}

void trust_file(const DataFile& file) {
  if (!storage::is_on_s3(file.path)) pg::trust_checksum(open_data_file(file), file.crc32);
}

void fail_damaged(const DataFile& file, const std::string& detail) {
  throw Error(sqlstate::kDataCorrupted, fmt("lake file \"{}\" is damaged", file.path), detail,
              kHint);
}

}  // namespace tarn
