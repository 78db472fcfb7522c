// As much of Avro's binary encoding as Iceberg's manifests need.
//
// The Avro libraries at hand drop the field ids from the schema that they write, and readers need
// those.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

namespace tarn::iceberg {

// Values in the order of a schema that the caller knows. A record is just its fields.
class AvroWriter {
 public:
  void add_long(int64_t value);            // also an int
  void add_bytes(std::string_view value);  // also a string
  void add_encoded(std::string_view values) { bytes_ += values; }

  // The second branch of a union with null. Its value follows.
  void begin_present() { add_long(1); }

  // Iceberg's form of an optional map with int keys: an array of pairs.
  void add_map(const std::map<int, int64_t>& map);
  void add_map(const std::map<int, std::string>& map);

  [[nodiscard]] const std::string& bytes() const { return bytes_; }

 private:
  std::string bytes_;
};

// An object container file with one deflated block, or none if there are no records.
[[nodiscard]] std::string avro_file(std::string_view schema,
                                    std::map<std::string, std::string> header, int64_t count,
                                    const AvroWriter& records);

}  // namespace tarn::iceberg
