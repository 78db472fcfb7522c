#include "outside/schema.h"

#include <algorithm>
#include <array>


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
  const auto* found = std::ranges::find(kScalarTypes, name.substr(0, name.find('(')),
                                        &ScalarType::engine_name);
  return found != kScalarTypes.end() ? std::optional(*found) : std::nullopt;
}

Field describe(const File& file, std::string name, std::string engine_type, int position) {
  const bool is_list = engine_type.ends_with("[]");
  auto found = find_type(std::string_view(engine_type).substr(0, engine_type.size() - (is_list ? 2 : 0)));
  if (!found || (is_list && found->reading == Reading::Interval)) {
    file.fail_unsupported(fmt("type {} in column \"{}\"", engine_type, name));
  }
  std::string catalog_type(found->catalog_name);
  if (catalog_type.empty()) catalog_type = found->type.catalog_name();
  found->type.is_list = is_list;
  return {std::move(name), std::move(engine_type),
          is_list ? fmt("list<{}>", catalog_type) : catalog_type, found->type,
          {position, found->reading}};
}

// Adds what only the file's own schema tells. That is a tree, listed depth first.
void read_elements(const File& file, std::vector<Field>& fields) {
  enum Output : uint8_t { kChildren, kIsInt96, kIsInMilliseconds, kIsTooWide };
  int64_t unseen_below = 0;  // in the current field
  int64_t leaves = 0;
  size_t next = 0;
  const auto visit = [&](const engine::Chunk& chunk, size_t row) {
    if (unseen_below == 0) {
      if (next == fields.size()) file.fail_invalid("Its schema has too many elements.");
      fields[next++].leaves.first = leaves;
      unseen_below = 1;
    }
    Field& field = fields[next - 1];
    const auto children = chunk[kChildren].at<int64_t>(row);
    unseen_below += children - 1;
    if (children > 0) return;
    ++leaves;
    ++field.leaves.count;
    // The engine would read it as a float.
    if (chunk[kIsTooWide].at<bool>(row)) {
      file.fail_unsupported(fmt("a decimal of over {} digits in column \"{}\"", kMaxDigits, field.name));
    }
    if (field.type.kind != Kind::Timestamp) return;
    if (chunk[kIsInt96].at<bool>(row)) field.source.reading = Reading::Int96;
    if (chunk[kIsInMilliseconds].at<bool>(row) && !field.type.is_list) {
      field.catalog_type = "timestamp_ms";
    }
  };
  file.query(fmt("SELECT coalesce(num_children, 0)::BIGINT, (type = 'INT96') IS TRUE, "
                 "(converted_type = 'TIMESTAMP_MILLIS' OR logical_type LIKE '%MilliSeconds%') IS TRUE, "
                 "(precision > {}) IS TRUE FROM parquet_schema({}) OFFSET 1",
                 kMaxDigits, sqlgen::path_literal(file.path)),
             visit);
}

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
  read_elements(file, fields);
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
