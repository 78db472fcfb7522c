// What Tarn stores. Where a checksum guards a decoder, the input is also given a right one.
#include <fcntl.h>

#include "base/checksum.h"
#include "base/format.h"
#include "cache/manifest.h"
#include "harness.h"
#include "model/id_set.h"
#include "model/packed_rows.h"
#include "model/scalar.h"
#include "storage/write_marker.h"

namespace tarn::fuzz {
namespace {

std::optional<PackedRows> read_batch(const std::string& bytes) {
  return attempt([&] { return PackedRows::parse(bytes); });
}

// The input is a batch without its format byte and its sum.
void check_batch(std::string_view input) {
  const std::string bare(input);
  const std::string older = '\1' + bare;
  const std::string current = with_checksum('\2' + bare);
  std::ignore = read_batch(bare);
  const auto rows = read_batch(current);
  require(rows == read_batch(older));
  if (!rows) return;
  require(rows->serialize() == current);
  for (const char width : rows->widths) require(width >= 0 && width <= 8 && width % 2 == 0);
  require(!read_batch(damaged(current)) && !read_batch(current.substr(0, current.size() - 1)));
  require(!read_batch('\1' + current.substr(1)));
}

Seeds batch_seeds() {
  const std::string bytes = PackedRows{"\4\0\10"s, {"one tuple", "another"}}.serialize();
  return {bytes.substr(1, bytes.size() - 5), bytes};
}

std::optional<IdSet> read_ids(std::string_view bytes) {
  return attempt([&] { return IdSet::deserialize(bytes); });
}

constexpr std::string_view kIdSetMark = "TARN-CRC";

// The input is a bare bitmap, as older records are.
void check_id_set(std::string_view input) {
  const auto ids = read_ids(input);
  const auto summed = read_ids(with_checksum(std::string(input)).append(kIdSetMark));
  if (!input.ends_with(kIdSetMark)) require(ids.has_value() == summed.has_value());
  if (!ids) return;
  const std::string bytes = ids->serialize();
  const IdSet again = IdSet::deserialize(bytes);
  require(again.size() == ids->size() && again.among(*ids).size() == ids->size());
  require(!read_ids(damaged(bytes)));
  constexpr int64_t kMostVisited = 5000;
  if (ids->size() > kMostVisited) return;
  // A successor is found by the count of the ids below.
  int64_t count = 0;
  ids->for_each([&](RowId id) { require(id >= 0 && ids->count_below(id) == count++); });
  require(count == ids->size());
}

Seeds id_set_seeds() {
  Seeds seeds;
  IdSet ids;
  const auto keep = [&] {
    const std::string bytes = ids.serialize();
    seeds.push_back(bytes.substr(0, bytes.size() - sizeof(uint32_t) - kIdSetMark.size()));
  };
  keep();
  for (const RowId id : {3, 70, 65'536, 900'000}) ids.add(id);
  keep();
  ids.add(RowIds({RowId{1} << 39U, 300}));
  keep();
  for (RowId id = 0; id < 8400; id += 2) ids.add(id);  // a container of bits
  keep();
  return seeds;
}

// A type's name, and a bound.
void check_statistics(std::string_view input) {
  const std::string name = take_part(input);
  const auto type = attempt([&] { return Type::from_catalog_name(name); });
  if (!type) return;
  require(type->catalog_name() == name && type->scale >= 0 && type->scale <= type->precision &&
          type->precision <= kMaxDigits);
  const auto bound = parse_scalar(input, *type);
  if (!bound) return;
  const auto text = format_scalar(*bound, *type);
  require(text.has_value());
  require(text->ends_with("nan") || parse_scalar(*text, *type) == bound);
  const auto* integer = std::get_if<Int128>(&*bound);
  if (integer != nullptr && type->width() > 1)
    require(load_integer(integer, 0, type->width()) == *integer);
}

Seeds statistics_seeds() {
  Seeds seeds{"list<decimal(38,38)>\0-.5"s, "date\0-infinity"s, "float32\0-1e-40"s};
  for (int kind = 0; kind <= static_cast<int>(Kind::Blob); ++kind) {
    const Type type = kind == static_cast<int>(Kind::Decimal) ? Type{Kind::Decimal, 9, 2}
                                                              : Type{static_cast<Kind>(kind)};
    const Scalar value = type.is_float()    ? Scalar(0.25)
                         : type.is_string() ? Scalar("abc")
                                            : Scalar(Int128{type.width() > 1 ? 32'000 : 1});
    seeds.push_back(type.catalog_name() + '\0' + *format_scalar(value, type));
  }
  return seeds;
}

// The input is a manifest without its first line, which ends in the sum of the rest.
void check_manifest(std::string_view input) {
  using cache::Manifest;
  const std::string empty = Manifest().serialize();
  storage::Digest digest;
  digest.add(input);
  const std::string opening = empty.substr(0, empty.rfind(' ', empty.find('\n')));
  std::ignore = Manifest::parse(input);
  const auto manifest = Manifest::parse(fmt("{} {}\n{}", opening, digest.crc32, input));
  if (!manifest) return;
  const std::string text = manifest->serialize();
  require(Manifest::parse(text).value().serialize() == text && !Manifest::parse(damaged(text)));
}

Seeds manifest_seeds() {
  const std::string text =
      cache::Manifest{{4096, 7}, {{1, {Kind::Text}}, {2, {Kind::Date}}}, {"/a", "/b"}}.serialize();
  return {text.substr(text.find('\n') + 1), "no number"};
}

// Whatever a crash has left on a marker, the next path is read whole.
void check_marker(std::string_view input) {
  const std::string path = file_with(input);
  storage::WriteMarker(path, O_WRONLY | O_APPEND, 0, false).add("/next.parquet");
  std::vector<std::string> paths = storage::WriteMarker(path, O_RDONLY, 0, false).paths();
  require(paths.back() == "/next.parquet");
  paths.pop_back();
  std::string read;
  for (const std::string& each : paths) read += each;
  std::string written(input);
  std::erase(written, '\n');
  require(read == written);
}

const Registration kStored{
    {"batch", check_batch, batch_seeds},
    {"id_set", check_id_set, id_set_seeds},
    {"statistics", check_statistics, statistics_seeds},
    {"manifest", check_manifest, manifest_seeds},
    {"marker", check_marker, [] { return Seeds{"\n/a.parquet\n\n/b.par"}; }},
};

}  // namespace
}  // namespace tarn::fuzz
