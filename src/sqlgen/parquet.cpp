#include "sqlgen/parquet.h"

#include <algorithm>
#include <ranges>

#include "base/bytes.h"
#include "base/error.h"
#include "base/format.h"
#include "base/text.h"
#include "model/batch.h"
#include "sqlgen/literal.h"

namespace tarn::sqlgen {
namespace {

std::string field_ids(const WrittenField& written) {
  const Field& field = written.field;
  const auto id = [&](FieldSlot slot) { return field_id(field.id, slot); };
  std::string ids = std::to_string(field.id);
  if (field.type.is_list) {
    ids = fmt("{{__duckdb_field_id: {}, element: {}}}", ids, id(FieldSlot::Element));
  } else if (field.type.is(Kind::Interval)) {
    ids = fmt("{{__duckdb_field_id: {}, months: {}, days: {}, micros: {}}}", ids,
              id(FieldSlot::Months), id(FieldSlot::Days), id(FieldSlot::Micros));
  }
  return fmt("{}: {}", enclose(field.name, '"'), ids);
}

std::string schema_entry(const Field& field) {
  return fmt("{}: {{name: {}, type: {}, default_value: NULL}}", field.id, quote(field.name),
             quote(type_name(field.type)));
}

std::string convert(const std::string& value, OutsideColumn::Reading reading, Type type) {
  using enum OutsideColumn::Reading;
  switch (reading) {
    case Cast:
      // Arithmetic keeps the engine from judging a float by the file's bounds, which omit NaN.
      return fmt("CAST({} AS {}){}", value, type_name(type), type.is_float() ? " * 1::FLOAT" : "");
    case Json:
    case JsonInUtc:
      return fmt("tarn_json({}, {})", value, reading == JsonInUtc);
    case Utc:
      return fmt("make_timestamptz(epoch_us({}))", value);
    case Geometry:
      return fmt("st_aswkb({})", value);
    case Int96:
      // Spark lets the day of a far date overflow into a negative number, which the engine takes
      // as unsigned. Only that gives a time before day 0, and the overflow can be undone.
      return fmt(
          "CASE WHEN epoch_us({0}) < -210866803200000000 THEN make_timestamp(CAST((epoch_us({0}) + "
          "(21::HUGEINT << 64) - (86400000000::HUGEINT << 32)) AS BIGINT)) ELSE {0} END",
          value);
    case Interval:
      return fmt(
          "CASE WHEN {0} IS NOT NULL THEN {{months: (year({0}) * 12 + month({0}))::INTEGER, days: "
          "day({0})::INTEGER, micros: (hour({0}) * 60 + minute({0})) * 60000000 + "
          "microsecond({0})}} END",
          value);
  }
  throw Error(sqlstate::kDataCorrupted, "unknown source_reading in axe_catalog");
}

std::string read_outside_files(std::span<const DataFile* const> files,
                               std::span<const Field> fields, int64_t rows) {
  std::vector<std::string> paths;
  for (const DataFile* file : files) paths.push_back(file->path);
  std::string outputs;
  for (const Field& field : fields) {
    const auto stored = files[0]->columns.find(field.id);
    outputs += fmt("CAST({} AS {}) AS {}, ",
                   stored == files[0]->columns.end()
                       ? "NULL"
                       : outside_value(*stored->second.outside, stored->second.type),
                   type_name(field.type), field.name);
  }
  // Every column is renamed, since one could be called file_index.
  const auto columns = files[0]->outside_schema->columns;
  return fmt("(SELECT {}file_index, file_row_number FROM {})", outputs,
             outside_table(paths, columns, fmt(", explicit_cardinality = {}", rows)));
}

}  // namespace

std::string path_literal(const std::string& path) {
  std::string pattern;
  for (const char c : path) {
    pattern += c == '*' || c == '?' || c == '[' ? fmt("[{}]", c) : std::string(1, c);
  }
  return is_ascii(pattern) ? quote(pattern) : literal({Kind::Text}, pattern);
}

std::string outside_table(std::span<const std::string> paths, int columns,
                          const std::string& options) {
  const auto name = [](int position) { return fmt("p{}", position); };
  return fmt("read_parquet([{}], hive_partitioning = false{}) outside({})",
             join(paths, ", ", path_literal), options,
             join(std::views::iota(0, columns), ", ", name));
}

std::string outside_value(OutsideColumn column, Type type) {
  const std::string value = fmt("p{}", column.position);
  if (!type.is_list || column.reading == OutsideColumn::Reading::Cast) {
    return convert(value, column.reading, type);
  }
  return fmt("list_transform({}, lambda x: {})", value,
             convert("x", column.reading, type.element()));
}

std::string read_files(std::span<const DataFile* const> files, std::span<const Field> fields,
                       int64_t rows) {
  if (files[0]->outside_schema) return read_outside_files(files, fields, rows);
  // The engine rounds the constant of a filter to the type in the file, if it does the widening.
  const auto is_widened_real = [&](const Field& field) {
    return field.type == Type{Kind::Float64} && std::ranges::all_of(files, [&](const auto* file) {
             return file->columns.contains(field.id) &&
                    file->columns.at(field.id).type == Type{Kind::Float32};
           });
  };
  if (std::ranges::any_of(fields, is_widened_real)) {
    std::vector<Field> stored(std::from_range, fields);
    std::string outputs;
    for (Field& field : stored) {
      outputs += fmt("CAST({0} AS {1}) AS {0}, ", field.name, type_name(field.type));
      if (is_widened_real(field)) field.type = {Kind::Float32};
    }
    return fmt("(SELECT {}file_index, file_row_number FROM {})", outputs,
               read_files(files, stored, rows));
  }
  // The schema cannot be empty.
  const Field unused{field_id(0, FieldSlot::Element), "nothing", {Kind::Boolean}};
  return fmt(
      "read_parquet([{}], schema = MAP {{{}}}, explicit_cardinality = {}, "
      "hive_partitioning = false)",
      join(files, ", ", [](const DataFile* file) { return path_literal(file->path); }),
      fields.empty() ? schema_entry(unused) : join(fields, ", ", schema_entry), rows);
}

std::string write_file(const std::string& table, std::span<const WrittenField> fields,
                       const std::string& path, const WriteOptions& options,
                       bool allow_dictionary) {
  const auto output = [](const WrittenField& written) {
    return fmt("{} AS {}", written.source, enclose(written.field.name, '"'));
  };
  // Version 2 encodings break other readers. Bloom filters hash a float's bits, which differ
  // between values that PostgreSQL holds equal.
  return fmt(
      "COPY (SELECT {} FROM {}) TO ({}) (FORMAT parquet, PARQUET_VERSION v1, COMPRESSION {}{}, "
      "ROW_GROUP_SIZE {}, FIELD_IDS {{{}}}, WRITE_BLOOM_FILTER false, USE_TMP_FILE false, "
      "RETURN_STATS true{})",
      join(fields, ", ", output), table, literal({Kind::Text}, path), quote(options.compression),
      options.compression == "zstd" ? fmt(", COMPRESSION_LEVEL {}", options.compression_level) : "",
      options.row_group_rows, join(fields, ", ", field_ids),
      allow_dictionary ? "" : ", DICTIONARY_SIZE_LIMIT 0");
}

}  // namespace tarn::sqlgen
