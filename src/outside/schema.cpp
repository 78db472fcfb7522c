#include "outside/schema.h"

#include <algorithm>
#include <array>
#include <set>

#include "base/error.h"
#include "base/format.h"
#include "base/text.h"
#include "sqlgen/literal.h"
#include "sqlgen/parquet.h"

namespace tarn::outside {
namespace {

using Reading = OutsideColumn::Reading;

struct ScalarType {
  std::string_view engine_name;
  Type type;
  std::string_view catalog_name;  // where it is not the type's own
  Reading reading = Reading::Cast;
};

constexpr std::array<ScalarType, 25> kScalarTypes{{
    {"BOOLEAN", {Kind::Boolean}},
    {"TINYINT", {Kind::Int16}, "int8"},
    {"SMALLINT", {Kind::Int16}},
    {"INTEGER", {Kind::Int32}},
    {"\"NULL\"", {Kind::Int32}},
    {"BIGINT", {Kind::Int64}},
    {"UTINYINT", {Kind::Int16}, "uint8"},
    {"USMALLINT", {Kind::Int32}, "uint16"},
    {"UINTEGER", {Kind::Int64}, "uint32"},
    {"UBIGINT", {Kind::Decimal, 20, 0}, "uint64"},
    {"FLOAT", {Kind::Float32}},
    {"DOUBLE", {Kind::Float64}},
    {"DATE", {Kind::Date}},
    {"TIME", {Kind::Time}},
    {"TIME_NS", {Kind::Time}},
    {"TIME WITH TIME ZONE", {Kind::Text}, "timetz"},
    {"TIMESTAMP", {Kind::Timestamp}},
    {"TIMESTAMP_NS", {Kind::Timestamp}, "timestamp_ns"},
    {"TIMESTAMP WITH TIME ZONE", {Kind::TimestampTz}},
    {"INTERVAL", {Kind::Interval}, {}, Reading::Interval},
    {"UUID", {Kind::Uuid}},
    {"VARCHAR", {Kind::Text}},
    {"JSON", {Kind::Json}},
    {"BLOB", {Kind::Blob}},
    {"GEOMETRY", {Kind::Blob}, {}, Reading::Geometry},
}};

std::optional<ScalarType> find_type(std::string_view name) {
  if (name.ends_with("[]") || name.starts_with("STRUCT(") || name.starts_with("MAP(")) {
    return ScalarType{name, {Kind::Json}, {}, Reading::Json};
  }
  if (name.starts_with("DECIMAL(")) {
    return ScalarType{name, Type::from_catalog_name(ascii_lower(std::string(name)))};
  }
  const auto* found =
      std::ranges::find(kScalarTypes, name.substr(0, name.find('(')), &ScalarType::engine_name);
  return found != kScalarTypes.end() ? std::optional(*found) : std::nullopt;
}

Field describe(const File& file, std::string name, std::string engine_type, int position) {
  const bool is_list = engine_type.ends_with("[]");
  auto found =
      find_type(std::string_view(engine_type).substr(0, engine_type.size() - (is_list ? 2 : 0)));
  if (!found || (is_list && found->reading == Reading::Interval)) {
    file.fail_unsupported(fmt("type {} in column \"{}\"", engine_type, name));
  }
  std::string catalog_type(found->catalog_name);
  if (catalog_type.empty()) catalog_type = found->type.catalog_name();
  found->type.is_list = is_list;
  return {std::move(name),
          std::move(engine_type),
          is_list ? fmt("list<{}>", catalog_type) : catalog_type,
          found->type,
          {position, found->reading}};
}

// What only the file's own schema tells. That is a tree, listed depth first.
class ElementReader {
 public:
  ElementReader(const File& file, std::vector<Field>& fields) : file_(file), fields_(fields) {}

  void read() {
    file_.query(
        fmt("SELECT name, coalesce(num_children, 0)::BIGINT, (type = 'INT96') IS TRUE, "
            "(converted_type = 'TIMESTAMP_MILLIS' OR logical_type LIKE '%MilliSeconds%') IS TRUE, "
            "(converted_type LIKE 'TIMESTAMP%' AND logical_type IS NULL) IS TRUE, "
            "CASE WHEN precision > {0} THEN 'a decimal of over {0} digits' "  // the engine would
                                                                              // round it
            "WHEN converted_type = 'INTERVAL' THEN 'a nested interval' END, "
            "(converted_type = 'INTERVAL') IS TRUE FROM parquet_schema({1}) OFFSET 1",
            kMaxDigits, sqlgen::path_literal(file_.path)),
        std::bind_front(&ElementReader::visit, this));
  }

 private:
  enum Output : uint8_t {
    kName,
    kChildren,
    kIsInt96,
    kIsInMilliseconds,
    kIsLegacyUtc,
    kFeature,
    kIsInterval
  };

  struct Group {
    int64_t unseen;
    std::set<std::string> names;
  };

  void visit(const engine::Chunk& chunk, size_t row) {
    const std::string name(chunk[kName].string(row));
    if (open_.empty()) {
      if (next_ == fields_.size()) file_.fail_invalid("Its schema has too many elements.");
      if (!name.empty())
        fields_[next_].name = name;  // the engine renames those that differ only in case
      fields_[next_++].leaves.first = leaves_;
    } else {
      --open_.back().unseen;
      if (!open_.back().names.insert(ascii_lower(name)).second) {
        file_.fail_unsupported(
            fmt("members of a struct whose names differ only in case (\"{}\")", name));
      }
    }
    const auto children = chunk[kChildren].at<int64_t>(row);
    if (children > 0) {
      // The engine's time doubles with each level of lists, which takes two elements.
      constexpr size_t kDeepest = 32;
      if (open_.size() == kDeepest)
        file_.fail_unsupported(fmt("a schema over {} elements deep", kDeepest));
      open_.push_back({children});
      return;
    }
    visit_leaf(fields_[next_ - 1], chunk, row);
    while (!open_.empty() && open_.back().unseen == 0) open_.pop_back();
  }

  void visit_leaf(Field& field, const engine::Chunk& chunk, size_t row) {
    ++leaves_;
    ++field.leaves.count;
    if (!chunk[kFeature].is_null(row) && !(open_.empty() && chunk[kIsInterval].at<bool>(row))) {
      file_.fail_unsupported(fmt("{} in column \"{}\"", chunk[kFeature].string(row), field.name));
    }
    // Before logical types, every timestamp was in UTC. The engine takes those for local ones.
    const bool is_utc = chunk[kIsLegacyUtc].at<bool>(row);
    if (is_utc && field.source.reading == Reading::Json) field.source.reading = Reading::JsonInUtc;
    if (field.type.kind != Kind::Timestamp) return;
    if (chunk[kIsInt96].at<bool>(row)) field.source.reading = Reading::Int96;
    if (chunk[kIsInMilliseconds].at<bool>(row) && !field.type.is_list)
      field.catalog_type = "timestamp_ms";
    if (!is_utc) return;
    field.source.reading = Reading::Utc;
    field.type.kind = Kind::TimestampTz;
    field.catalog_type = field.type.catalog_name();
  }

  const File& file_;
  std::vector<Field>& fields_;
  std::vector<Group> open_;
  int64_t leaves_ = 0;
  size_t next_ = 0;
};

}  // namespace

std::vector<Field> read_schema(const File& file) {
  std::vector<Field> fields;
  file.query(fmt("SELECT column_name, column_type FROM (DESCRIBE FROM read_parquet({}, "
                 "hive_partitioning = false))",
                 sqlgen::path_literal(file.path)),
             [&](const engine::Chunk& chunk, size_t row) {
               fields.push_back(describe(file, std::string(chunk[0].string(row)),
                                         std::string(chunk[1].string(row)),
                                         static_cast<int>(fields.size())));
             });
  ElementReader(file, fields).read();
  return fields;
}

OutsideSchema summarize(std::span<const Field> fields) {
  const auto describe_field = [](const Field& field) {
    return fmt("{} {}", enclose(field.name, '"'), field.engine_type);
  };
  // FNV-1a, since the result is stored and std::hash may change.
  uint64_t hash = 0xCBF29CE484222325;
  for (const uint8_t byte : join(fields, ",", describe_field)) hash = (hash ^ byte) * 0x100000001B3;
  return {static_cast<int64_t>(hash), static_cast<int>(fields.size())};
}

}  // namespace tarn::outside
