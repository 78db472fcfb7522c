#include "sqlgen/parquet.h"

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

}  // namespace

std::string read_files(std::span<const DataFile* const> files, std::span<const Field> fields,
                       int64_t rows) {
  // The schema cannot be empty.
  const Field unused{field_id(0, FieldSlot::Element), "nothing", {Kind::Boolean}};
  return fmt(
      "read_parquet([{}], schema = MAP {{{}}}, explicit_cardinality = {}, "
      "hive_partitioning = false)",
      join(files, ", ", [](const DataFile* file) { return quote(file->path); }),
      fields.empty() ? schema_entry(unused) : join(fields, ", ", schema_entry), rows);
}

std::string write_file(const std::string& table, std::span<const WrittenField> fields,
                       const std::string& path, bool allow_dictionary) {
  const auto output = [](const WrittenField& written) {
    return fmt("{} AS {}", written.source, enclose(written.field.name, '"'));
  };
  // Version 2 encodings break other readers. Bloom filters hash a float's bits, which differ
  // between values that PostgreSQL holds equal.
  return fmt(
      "COPY (SELECT {} FROM {}) TO {} (FORMAT parquet, PARQUET_VERSION v1, COMPRESSION zstd, "
      "ROW_GROUP_SIZE {}, FIELD_IDS {{{}}}, WRITE_BLOOM_FILTER false, USE_TMP_FILE false, "
      "RETURN_STATS true{})",
      join(fields, ", ", output), table, quote(path), kRowGroupRows, join(fields, ", ", field_ids),
      allow_dictionary ? "" : ", DICTIONARY_SIZE_LIMIT 0");
}

}  // namespace tarn::sqlgen
