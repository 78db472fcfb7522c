#include "cache/zones.h"

#include "base/lru.h"

namespace tarn::cache {
namespace {

constexpr size_t kColumnsPerField = 4;
constexpr size_t kMostZoneBytes = size_t{8} << 20U;

// Rows are hardly ever in the order of a float.
std::map<int, Type> zoned_among(const std::map<int, Type>& columns) {
  constexpr size_t kMostFields = 64;
  std::map<int, Type> zoned;
  for (const auto& [id, type] : columns) {
    if (zoned.size() < kMostFields && !type.is_float() && !type.is_list && !type.is(Kind::Interval))
      zoned.emplace(id, type);
  }
  return zoned;
}

std::string measures_of(int id, Type type) {
  constexpr int kLongestBound = 256;
  const std::string column = fmt("c{}", id);
  const char* length = type.is(Kind::Blob) ? "octet_length" : "strlen";
  const auto bound = [&](const char* function) {
    if (!type.is_string()) return fmt("{}({})", function, column);
    if (!type.is(Kind::Text) && !type.is(Kind::Blob)) return std::string("CAST(NULL AS VARCHAR)");
    // A long value stays out of the aggregate's state too, which cannot spill.
    return fmt(
        "CASE WHEN max({0}({1})) <= {2} THEN {3}(CASE WHEN {0}({1}) <= {2} THEN {1} END) END",
        length, column, kLongestBound, function);
  };
  const std::string bytes =
      type.is_string() ? fmt("coalesce(sum({}({})), 0)", length, column) : "0";
  return fmt("count({}) AS count{}, {} AS low{}, {} AS high{}, CAST({} AS BIGINT) AS bytes{}",
             column, id, bound("min"), id, bound("max"), id, bytes, id);
}

std::vector<Column> read_zones(engine::ColumnReader& reader, const OpenBundle& bundle,
                               const DataFile& file, const std::map<int, Type>& fields) {
  std::vector<Type> types;
  std::string outputs;
  for (const auto& [id, type] : fields) {
    types.insert(types.end(), {{Kind::Int64}, type, type, {Kind::Int64}});
    outputs += fmt("count{}, low{}, high{}, bytes{}, ", id, id, id, id);
  }
  const std::string sql = fmt("SELECT {}block FROM {}.main.zones WHERE file_index = {}", outputs,
                              bundle.attachment->name(), *bundle.bundle->index_of(file));
  const Run all{0, static_cast<int64_t>(blocks_in(file))};
  return std::move(reader.read(*bundle.database, sql, types, {&all, 1}).front());
}

}  // namespace

std::string zones_statement(const std::string& catalog, const std::map<int, Type>& columns) {
  std::string measures;
  for (const auto& [id, type] : zoned_among(columns)) measures += ", " + measures_of(id, type);
  return fmt(
      "CREATE TABLE {}.main.zones AS SELECT file_index, file_row_number // {} AS block{} "
      "FROM {}.main.rows GROUP BY 1, 2 ORDER BY 1, 2",
      catalog, kRowsInBlock, measures, catalog);
}

std::map<int, std::shared_ptr<const Zones>> Zones::of(engine::ColumnReader& reader,
                                                      const OpenBundle& bundle,
                                                      const DataFile& file,
                                                      const std::set<int>& fields) {
  static Lru<FileField, Zones> known(kMostZoneBytes);
  std::map<int, std::shared_ptr<const Zones>> found;
  std::set<int> unknown;
  for (const int id : fields) {
    if (auto zones = known.find(FileField::of(bundle, file, id))) {
      found.emplace(id, std::move(zones));
    } else {
      unknown.insert(id);
    }
  }
  if (unknown.empty()) return found;

  std::map<int, Type> wanted = zoned_among(bundle.bundle->manifest().columns);
  std::erase_if(wanted, [&](const auto& field) { return !unknown.contains(field.first); });
  if (wanted.empty()) return found;
  std::vector<Column> columns = read_zones(reader, bundle, file, wanted);
  for (const auto& [id, own] :
       std::views::zip(wanted | std::views::keys, columns | std::views::chunk(kColumnsPerField))) {
    size_t bytes = sizeof(Zones) + (sizeof(ColumnStats) * (1 + (blocks_in(file) / 8)));
    for (const Column& column : own) bytes += column.memory();
    found[id] = std::make_shared<const Zones>(file.rows(), own);
    known.add(FileField::of(bundle, file, id), found[id], bytes);
  }
  return found;
}

Zones::Zones(int64_t rows, std::span<Column> columns)
    : rows_(rows),
      counts_(std::move(columns[0])),
      lows_(std::move(columns[1])),
      highs_(std::move(columns[2])),
      string_bytes_(std::move(columns[3])),
      tree_(counts_.size(), [this](size_t block) { return stats(block); }) {}

ColumnStats Zones::stats(size_t block) const {
  const auto bound_in = [&](const Column& bounds) {
    return bounds.is_null(block) ? std::nullopt : std::optional(bounds.scalar(block));
  };
  const int64_t rows = positions_of(block, rows_).count;
  return {.rows = rows,
          .nulls = rows - load<int64_t>(counts_.data(), block),
          .min = bound_in(lows_),
          .max = bound_in(highs_)};
}

int64_t Zones::string_bytes(size_t block) const {
  return load<int64_t>(string_bytes_.data(), block);
}

}  // namespace tarn::cache
