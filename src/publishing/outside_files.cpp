#include "publishing/outside_files.h"

#include "iceberg/readable.h"
#include "pg/engine_host.h"
#include "sqlgen/parquet.h"
#include "table/file_check.h"

namespace tarn::publishing {
namespace {

struct Element {
  std::string name;
  std::optional<int64_t> id;
  bool is_flat;
  iceberg::ParquetType type;
};

std::vector<Element> read_elements(const std::string& path) {
  const auto rows = pg::run_in_engine(
      fmt("SELECT name, field_id::BIGINT, "
          "coalesce(num_children, 0) = 0 AND repetition_type IS DISTINCT FROM 'REPEATED', "
          "coalesce(type, ''), coalesce(converted_type, ''), coalesce(logical_type, '') "
          "FROM parquet_schema({}) OFFSET 1",
          path));
  std::vector<Element> elements;
  while (const auto chunk = rows->next()) {
    for (size_t row = 0; row < chunk->rows(); ++row) {
      const auto text = [&](size_t column) { return std::string((*chunk)[column].string(row)); };
      const engine::Vector ids = (*chunk)[1];
      elements.push_back({text(0),
                          ids.is_null(row) ? std::nullopt : std::optional(ids.at<int64_t>(row)),
                          (*chunk)[2].at<bool>(row),
                          {text(3), text(4), text(5)}});
    }
  }
  return elements;
}

bool has_any_row(const std::string& query) {
  return pg::run_in_engine(query + " LIMIT 1")->next().has_value();
}

// Some readers lack the other codecs, and fail on version 2 encodings for some values.
bool has_unusual_pages(const std::string& path) {
  return has_any_row(
      fmt("SELECT 1 FROM parquet_metadata({}) WHERE regexp_matches(encodings, 'DELTA|SPLIT') "
          "OR compression NOT IN ('UNCOMPRESSED', 'SNAPPY', 'GZIP', 'ZSTD')",
          path));
}

// It can name a time zone, and pyiceberg refuses all but UTC.
bool has_arrow_schema(const std::string& path) {
  return has_any_row(fmt("SELECT 1 FROM parquet_kv_metadata({}) WHERE key = 'ARROW:schema'", path));
}

// Trino hashes a value at the column's width, so after a widening they would hide rows.
bool has_bloom_filters(const std::string& path) {
  return has_any_row(
      fmt("SELECT 1 FROM parquet_metadata({}) WHERE bloom_filter_offset IS NOT NULL", path));
}

}  // namespace

bool admit_outside_file(const DataFile& file, bool is_widened, iceberg::NameMapping& mapping) {
  check_file(file);
  const std::string path = sqlgen::path_literal(file.path);
  const std::vector<Element> elements = read_elements(path);
  if (elements.size() != file.columns.size() || !std::ranges::all_of(elements, &Element::is_flat))
    return false;
  iceberg::NameMapping::Names without_ids;
  size_t with_our_ids = 0;
  bool has_time_zone = false;
  for (const auto& [id, column] : file.columns) {
    const Element& element = elements.at(column.outside->position);
    if (element.name.empty() || !iceberg::is_iceberg_form(element.type, column.type)) return false;
    if (element.id == id) ++with_our_ids;
    if (!element.id) without_ids[element.name] = id;
    has_time_zone |= column.type.is(Kind::TimestampTz);
  }
  if (with_our_ids != elements.size() && without_ids.size() != elements.size()) return false;
  return !has_unusual_pages(path) && !(has_time_zone && has_arrow_schema(path)) &&
         !(is_widened && has_bloom_filters(path)) && mapping.try_add(without_ids);
}

}  // namespace tarn::publishing
