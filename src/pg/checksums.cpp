#include "pg/checksums.h"

#include "pg/guard.h"

extern "C" {
#include <common/hashfn.h>
#include <storage/dsm_registry.h>
}

#include "storage/store.h"

namespace tarn::pg {
namespace {

// A direct-mapped set of fingerprints. Losing one costs another pass over its file.
using Verdicts = std::array<std::atomic<uint64_t>, size_t{1} << 17U>;

std::atomic<uint64_t>& verdict_for(uint64_t fingerprint) {
  static auto* const verdicts = static_cast<Verdicts*>(call([] {
    bool found = false;
    return GetNamedDSMSegment(
        "tarn file checks", sizeof(Verdicts), [](void* memory) { new (memory) Verdicts{}; },
        &found);
  }));
  return (*verdicts)[fingerprint % verdicts->size()];
}

uint64_t fingerprint_of(const struct stat& status, uint32_t crc32) {
  const std::array<int64_t, 6> facts{static_cast<int64_t>(status.st_dev),
                                     static_cast<int64_t>(status.st_ino),
                                     status.st_size,
                                     status.st_ctim.tv_sec,
                                     status.st_ctim.tv_nsec,
                                     crc32};
  return hash_bytes_extended(reinterpret_cast<const unsigned char*>(facts.data()), sizeof facts, 0);
}

}  // namespace

uint32_t checksum_of(const storage::LocalFile& file, uint32_t expected) {
  const uint64_t fingerprint = fingerprint_of(file.status(), expected);
  if (verdict_for(fingerprint) == fingerprint) return expected;
  storage::Digest found;
  file.read([&](std::string_view bytes) {
    check_for_interrupts();
    found.add(bytes);
  });
  if (found.crc32 == expected) verdict_for(fingerprint) = fingerprint;
  return found.crc32;
}

bool is_known_intact(const std::string& path, int64_t bytes, uint32_t crc32) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0 || status.st_size != bytes) return false;
  const uint64_t fingerprint = fingerprint_of(status, crc32);
  return verdict_for(fingerprint) == fingerprint;
}

void trust_checksum(const storage::LocalFile& file, uint32_t crc32) {
  const uint64_t fingerprint = fingerprint_of(file.status(), crc32);
  verdict_for(fingerprint) = fingerprint;
}

}  // namespace tarn::pg
