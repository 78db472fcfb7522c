#include "iceberg/metadata.h"

#include <nlohmann/json.hpp>
#include <utility>

namespace tarn::iceberg {
namespace {

using nlohmann::json;

// Above every id that a column can come to have, so it never falls.
constexpr int kLastColumnId = text_field_id(1600);
constexpr int kNoPartitionId = 999;

json field_json(const Field& field);

json type_json(int id, Type type) {
  if (type.is_list) {
    return {{"type", "list"},
            {"element-id", field_id(id, FieldSlot::Element)},
            {"element", type_json(id, type.element())},
            {"element-required", false}};
  }
  switch (type.kind) {
    case Kind::Int16:
    case Kind::Int32:
      return "int";
    case Kind::Int64:
      return "long";
    case Kind::Float32:
      return "float";
    case Kind::Float64:
      return "double";
    case Kind::Boolean:
    case Kind::Decimal:
    case Kind::Date:
    case Kind::Time:
    case Kind::Timestamp:
    case Kind::TimestampTz:
    case Kind::Uuid:
      return type.catalog_name();
    case Kind::Interval:
      return {{"type", "struct"},
              {"fields",
               {field_json({field_id(id, FieldSlot::Months), "months", {Kind::Int32}}),
                field_json({field_id(id, FieldSlot::Days), "days", {Kind::Int32}}),
                field_json({field_id(id, FieldSlot::Micros), "micros", {Kind::Int64}})}}};
    case Kind::Text:
    case Kind::Json:
    case Kind::NumericText:
      return "string";
    case Kind::Blob:
      return "binary";
  }
  std::unreachable();
}

json field_json(const Field& field) {
  return {{"id", field.id},
          {"name", field.name},
          {"required", false},
          {"type", type_json(field.id, field.type)}};
}

json schema_json(const Schema& schema) {
  json fields = json::array();
  for (const Field& column : schema.columns) fields.push_back(field_json(column));
  return {{"type", "struct"}, {"schema-id", schema.id}, {"fields", std::move(fields)}};
}

json summary_json(const Metadata& table) {
  const auto total = [&](Content content, int64_t (Manifest::*count)() const) {
    int64_t sum = 0;
    for (const Manifest& each : table.manifests)
      sum += each.content == content ? (each.*count)() : 0;
    return std::to_string(sum);
  };
  return {{"operation", "overwrite"},
          {"total-data-files", total(Content::Data, &Manifest::files)},
          {"total-records", total(Content::Data, &Manifest::rows)},
          {"total-delete-files", total(Content::Deletes, &Manifest::files)},
          {"total-position-deletes", total(Content::Deletes, &Manifest::rows)},
          {"total-equality-deletes", "0"},
          {"tarn.snapshot-id", std::to_string(table.tarn_snapshot)}};
}

}  // namespace

std::string Schema::json() const { return schema_json(*this).dump(); }

std::string Metadata::json() const {
  using Json = nlohmann::json;
  // The files are Tarn's, so no other engine may tidy them.
  Json properties{{"gc.enabled", "false"}};
  if (!name_mapping.empty()) properties["schema.name-mapping.default"] = name_mapping;
  const Json snapshot{{"snapshot-id", version},         {"sequence-number", version},
                      {"timestamp-ms", milliseconds},   {"schema-id", schema.id},
                      {"manifest-list", manifest_list}, {"summary", summary_json(*this)}};
  const Json logged{{"snapshot-id", version}, {"timestamp-ms", milliseconds}};
  const Json unpartitioned{{"spec-id", 0}, {"fields", Json::array()}};
  const Json unsorted{{"order-id", 0}, {"fields", Json::array()}};
  const Json branch{{"snapshot-id", version}, {"type", "branch"}};
  return Json{{"format-version", 2},
              {"table-uuid", uuid},
              {"location", folder},
              {"last-sequence-number", version},
              {"last-updated-ms", milliseconds},
              {"last-column-id", kLastColumnId},
              {"current-schema-id", schema.id},
              {"schemas", Json::array({schema_json(schema)})},
              {"default-spec-id", 0},
              {"partition-specs", Json::array({unpartitioned})},
              {"last-partition-id", kNoPartitionId},
              {"default-sort-order-id", 0},
              {"sort-orders", Json::array({unsorted})},
              {"properties", properties},
              {"current-snapshot-id", version},
              {"refs", Json::object({{"main", branch}})},
              {"snapshots", Json::array({snapshot})},
              {"snapshot-log", Json::array({logged})}}
      .dump();
}

}  // namespace tarn::iceberg
