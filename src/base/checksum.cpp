#include "base/checksum.h"

#include <zlib.h>

#include <cstdint>

#include "base/bytes.h"

namespace tarn {
namespace {

uint32_t crc32_of(std::string_view bytes) {
  return crc32_z(0, reinterpret_cast<const Bytef*>(bytes.begin()), bytes.size());
}

}  // namespace

std::string with_checksum(std::string bytes) {
  bytes += bytes_of(crc32_of(bytes));
  return bytes;
}

std::optional<std::string_view> without_checksum(std::string_view bytes) {
  if (bytes.size() < sizeof(uint32_t)) return std::nullopt;
  const std::string_view body = bytes.substr(0, bytes.size() - sizeof(uint32_t));
  return load<uint32_t>(body.end()) == crc32_of(body) ? std::optional(body) : std::nullopt;
}

}  // namespace tarn
