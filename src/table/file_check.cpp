#include "table/file_check.h"

#include "pg/guard.h"

#include <fcntl.h>

extern "C" {
#include <common/hashfn.h>
#include <storage/dsm_registry.h>
}

#include "catalog/secrets.h"
#include "pg/engine_host.h"
#include "storage/local_file.h"
#include "storage/store.h"
#include "storage/uri.h"

namespace tarn {
namespace {

constexpr const char* kHint = "Restore the file from a backup.";

// A direct-mapped set of fingerprints. Losing one costs another pass over its file.
using Verdicts = std::array<std::atomic<uint64_t>, size_t{1} << 17U>;

std::atomic<uint64_t>& verdict_for(uint64_t fingerprint) {
  static auto* const verdicts = static_cast<Verdicts*>(pg::call([] {
    bool found = false;
    return GetNamedDSMSegment(
        "tarn file checks", sizeof(Verdicts), [](void* memory) { new (memory) Verdicts{}; },
        &found);
  }));
  return (*verdicts)[fingerprint % verdicts->size()];
}

uint64_t fingerprint_of(const DataFile& file, const struct stat& status) {
  const std::array<int64_t, 6> facts{static_cast<int64_t>(status.st_dev),
                                     static_cast<int64_t>(status.st_ino),
                                     status.st_size,
                                     status.st_ctim.tv_sec,
                                     status.st_ctim.tv_nsec,
                                     file.crc32};
  return hash_bytes_extended(reinterpret_cast<const unsigned char*>(facts.data()), sizeof facts, 0);
}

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
  const storage::LocalFile local = open_data_file(file);
  const struct stat status = local.status();
  if (status.st_size != file.bytes) {
    fail_damaged(file, fmt("It has {} bytes instead of {}.", status.st_size, file.bytes));
  }
  const uint64_t fingerprint = fingerprint_of(file, status);
  if (verdict_for(fingerprint) == fingerprint) return;
  storage::Digest found;
  local.read([&](std::string_view bytes) {
    pg::check_for_interrupts();
    found.add(bytes);
  });
  if (found.crc32 != file.crc32) {
    fail_damaged(file, fmt("Its CRC-32 is {} instead of {}.", found.crc32, file.crc32));
  }
  verdict_for(fingerprint) = fingerprint;
}

void trust_file(const DataFile& file) {
  if (storage::is_on_s3(file.path)) return;
  const uint64_t fingerprint = fingerprint_of(file, open_data_file(file).status());
  verdict_for(fingerprint) = fingerprint;
}

void fail_damaged(const DataFile& file, const std::string& detail) {
  throw Error(sqlstate::kDataCorrupted, fmt("lake file \"{}\" is damaged", file.path), detail,
              kHint);
}

}  // namespace tarn
