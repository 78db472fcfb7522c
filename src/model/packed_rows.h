// The bytes of an inlined batch: a format byte, each part after its 32-bit length, and a CRC-32.
//
// PostgreSQL takes a heap tuple on trust, so only the sum keeps a damaged one from being read.
// Format 1 lacks it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace tarn {

struct PackedRows {
  std::string_view widths;  // a byte for each column: 2, 4 or 8 if it could be widened, else 0
  std::vector<std::string_view> tuples;

  bool operator==(const PackedRows&) const = default;

  [[nodiscard]] std::string serialize() const;
  // The result points into the bytes.
  [[nodiscard]] static PackedRows parse(std::string_view bytes);
};

[[noreturn]] void fail_damaged_batch();

}  // namespace tarn
