#include "iceberg/avro.h"

#include <zlib.h>

#include <new>

namespace tarn::iceberg {
namespace {

constexpr std::string_view kMagic = "Obj\x01";
// Readers only compare it. It need be random only where files are split, and one block is not.
constexpr std::string_view kSyncMarker = "tarn.iceberg.end";

std::string deflate_raw(const std::string& bytes) {
  uLongf length = compressBound(bytes.size());
  std::string wrapped(length, '\0');
  if (compress2(reinterpret_cast<Bytef*>(wrapped.data()), &length,
                reinterpret_cast<const Bytef*>(bytes.data()), bytes.size(), Z_BEST_SPEED) != Z_OK) {
    throw std::bad_alloc();
  }
  // Avro wants neither zlib's header nor its checksum.
  constexpr size_t kHeader = 2;
  constexpr size_t kChecksum = 4;
  return wrapped.substr(kHeader, length - kHeader - kChecksum);
}

template <typename Map, typename Add>
void add_pairs(AvroWriter& writer, const Map& map, Add add) {
  if (!map.empty()) writer.add_long(std::ssize(map));
  for (const auto& [key, value] : map) add(key, value);
  writer.add_long(0);
}

}  // namespace

void AvroWriter::add_long(int64_t value) {
  const uint64_t doubled = static_cast<uint64_t>(value) << 1U;
  uint64_t rest = value < 0 ? ~doubled : doubled;
  for (; rest >= 0x80; rest >>= 7U) bytes_ += static_cast<char>(rest | 0x80U);
  bytes_ += static_cast<char>(rest);
}

void AvroWriter::add_bytes(std::string_view value) {
  add_long(std::ssize(value));
  bytes_ += value;
}

void AvroWriter::add_map(const std::map<int, int64_t>& map) {
  begin_present();
  add_pairs(*this, map, [&](int key, int64_t value) {
    add_long(key);
    add_long(value);
  });
}

void AvroWriter::add_map(const std::map<int, std::string>& map) {
  begin_present();
  add_pairs(*this, map, [&](int key, const std::string& value) {
    add_long(key);
    add_bytes(value);
  });
}

std::string avro_file(std::string_view schema, std::map<std::string, std::string> header,
                      int64_t count, const AvroWriter& records) {
  header.emplace("avro.schema", schema);
  header.emplace("avro.codec", "deflate");
  AvroWriter file;
  file.add_encoded(kMagic);
  add_pairs(file, header, [&](const std::string& key, const std::string& value) {
    file.add_bytes(key);
    file.add_bytes(value);
  });
  file.add_encoded(kSyncMarker);
  if (count > 0) {
    file.add_long(count);
    file.add_bytes(deflate_raw(records.bytes()));
    file.add_encoded(kSyncMarker);
  }
  return file.bytes();
}

}  // namespace tarn::iceberg
