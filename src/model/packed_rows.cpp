#include "model/packed_rows.h"

#include <algorithm>
#include <utility>

#include "base/bytes.h"
#include "base/checksum.h"
#include "base/newer_format.h"

namespace tarn {
namespace {

constexpr char kBatchFormat = 2;
constexpr char kBatchFormatWithoutSum = 1;

std::string_view take_counted(std::string_view& bytes) {
  if (bytes.size() < sizeof(uint32_t)) fail_damaged_batch();
  const auto length = load<uint32_t>(&bytes.front());
  bytes.remove_prefix(sizeof length);
  if (length > bytes.size()) fail_damaged_batch();
  return std::exchange(bytes, bytes.substr(length)).substr(0, length);
}

void add_counted(std::string& bytes, std::string_view part) {
  bytes += bytes_of(static_cast<uint32_t>(part.size()));
  bytes += part;
}

std::string_view parts_of(std::string_view bytes) {
  if (!bytes.empty() && bytes[0] > kBatchFormat)
    fail_newer_format("an inlined batch of a lake table", bytes[0], kBatchFormat);
  if (bytes.starts_with(kBatchFormatWithoutSum)) return bytes.substr(1);
  const std::string_view summed = without_checksum(bytes).value_or("");
  if (!summed.starts_with(kBatchFormat)) fail_damaged_batch();
  return summed.substr(1);
}

}  // namespace

std::string PackedRows::serialize() const {
  std::string bytes(1, kBatchFormat);
  add_counted(bytes, widths);
  for (const std::string_view tuple : tuples) add_counted(bytes, tuple);
  return with_checksum(std::move(bytes));
}

PackedRows PackedRows::parse(std::string_view bytes) {
  std::string_view parts = parts_of(bytes);
  PackedRows rows{take_counted(parts)};
  const auto is_width = [](char w) { return w == 0 || w == 2 || w == 4 || w == 8; };
  if (!std::ranges::all_of(rows.widths, is_width)) fail_damaged_batch();
  while (!parts.empty()) {
    if (rows.tuples.emplace_back(take_counted(parts)).empty()) fail_damaged_batch();
  }
  return rows;
}

void fail_damaged_batch() {
  throw Error(sqlstate::kDataCorrupted, "an inlined batch of a lake table is damaged");
}

}  // namespace tarn
