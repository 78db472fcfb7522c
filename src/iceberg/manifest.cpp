#include "iceberg/manifest.h"

#include <algorithm>
#include <utility>

#include "base/format.h"
#include "base/text.h"
#include "iceberg/avro.h"
#include "iceberg/bounds.h"
#include "iceberg/metadata.h"

namespace tarn::iceberg {
namespace {

using AvroFields = std::vector<std::string>;

std::string required(const char* name, int id, const std::string& type) {
  return fmt(R"({{"name":"{}","field-id":{},"type":{}}})", name, id, type);
}

std::string optional(const char* name, int id, const std::string& type) {
  return fmt(R"({{"name":"{}","field-id":{},"type":["null",{}],"default":null}})", name, id, type);
}

std::string record(const std::string& name, const AvroFields& fields) {
  return fmt(R"({{"type":"record","name":"{}","fields":[{}]}})", name, join(fields, ","));
}

constexpr const char* kInt = R"("int")";
constexpr const char* kLong = R"("long")";
constexpr const char* kString = R"("string")";
constexpr const char* kBytes = R"("bytes")";

// A value's id follows its key's.
std::string by_column(const char* name, int id, int key_id, const char* value_type) {
  const std::string pair =
      record(fmt("k{}_v{}", key_id, key_id + 1),
             {required("key", key_id, kInt), required("value", key_id + 1, value_type)});
  return optional(name, id, fmt(R"({{"type":"array","logicalType":"map","items":{}}})", pair));
}

struct Description {
  Content content;
  std::string uri;
  int64_t rows;
  int64_t bytes;
  std::map<int, int64_t> sizes, values, nulls, nans;
  std::map<int, std::string> lower, upper;

  static std::string schema() {
    return record(
        "r2",
        {required("content", 134, kInt), required("file_path", 100, kString),
         required("file_format", 101, kString), required("partition", 102, record("r102", {})),
         required("record_count", 103, kLong), required("file_size_in_bytes", 104, kLong),
         by_column("column_sizes", 108, 117, kLong), by_column("value_counts", 109, 119, kLong),
         by_column("null_value_counts", 110, 121, kLong),
         by_column("nan_value_counts", 137, 138, kLong),
         by_column("lower_bounds", 125, 126, kBytes), by_column("upper_bounds", 128, 129, kBytes)});
  }

  [[nodiscard]] Entry as_entry(int64_t version) const {
    AvroWriter out;
    out.add_long(std::to_underlying(content));
    out.add_bytes(uri);
    out.add_bytes("PARQUET");
    out.add_long(rows);
    out.add_long(bytes);
    for (const auto* counts : {&sizes, &values, &nulls, &nans}) out.add_map(*counts);
    out.add_map(lower);
    out.add_map(upper);
    return {version, rows, out.bytes()};
  }

  void add(const Field& column, const DataFile& file) {
    // Iceberg counts the leaves of a nested column, of which the catalog knows nothing.
    if (column.type.is_list || column.type.is(Kind::Interval)) return;
    values[column.id] = rows;
    const auto stored = file.columns.find(column.id);
    if (stored == file.columns.end()) {
      nulls[column.id] = rows;
      return;
    }
    const ColumnStats& stats = stored->second.stats;
    sizes[column.id] = stored->second.bytes;
    nulls[column.id] = stats.nulls;
    if (column.type.is_float() && !stats.has_nan) nans[column.id] = 0;
    if (const auto bounds = bounds_of(stats, column.type)) {
      lower[column.id] = bounds->lower;
      upper[column.id] = bounds->upper;
    }
  }
};

}  // namespace

Entry data_entry(int64_t version, const std::string& uri, const DataFile& file,
                 std::span<const Field> columns) {
  Description description{Content::Data, uri, file.rows(), file.bytes};
  for (const Field& column : columns) description.add(column, file);
  return description.as_entry(version);
}

Entry delete_entry(int64_t version, const std::string& uri, int64_t bytes, int64_t rows,
                   const std::string& data_uri) {
  Description description{Content::Deletes, uri, rows, bytes};
  // So readers open it for that data file alone.
  description.lower[kDeletedPathId] = description.upper[kDeletedPathId] = data_uri;
  return description.as_entry(version);
}

ManifestFile write_manifest(Content content, int64_t version, const Schema& schema,
                            std::span<const Entry> entries) {
  static const std::string kSchema =
      record("manifest_entry",
             {required("status", 0, kInt), optional("snapshot_id", 1, kLong),
              optional("sequence_number", 3, kLong), optional("file_sequence_number", 4, kLong),
              required("data_file", 2, Description::schema())});
  Manifest summary{.content = content, .version = version, .oldest_version = version};
  AvroWriter out;
  for (const Entry& entry : entries) {
    const bool is_added = entry.version == version;
    ++(is_added ? summary.added_files : summary.existing_files);
    (is_added ? summary.added_rows : summary.existing_rows) += entry.rows;
    summary.oldest_version = std::min(summary.oldest_version, entry.version);
    out.add_long(is_added ? 1 : 0);
    for (int id_or_number = 0; id_or_number < 3; ++id_or_number) {
      out.begin_present();
      out.add_long(entry.version);
    }
    out.add_encoded(entry.description);
  }
  std::string bytes = avro_file(kSchema,
                                {{"format-version", "2"},
                                 {"content", content == Content::Data ? "data" : "deletes"},
                                 {"schema", schema.json()},
                                 {"schema-id", std::to_string(schema.id)},
                                 {"partition-spec", "[]"},
                                 {"partition-spec-id", "0"}},
                                std::ssize(entries), out);
  summary.bytes = std::ssize(bytes);
  return {summary, std::move(bytes)};
}

std::string write_manifest_list(int64_t version, std::span<const Manifest> manifests) {
  static const std::string kSchema = record(
      "manifest_file",
      {required("manifest_path", 500, kString), required("manifest_length", 501, kLong),
       required("partition_spec_id", 502, kInt), required("content", 517, kInt),
       required("sequence_number", 515, kLong), required("min_sequence_number", 516, kLong),
       required("added_snapshot_id", 503, kLong), required("added_files_count", 504, kInt),
       required("existing_files_count", 505, kInt), required("deleted_files_count", 506, kInt),
       required("added_rows_count", 512, kLong), required("existing_rows_count", 513, kLong),
       required("deleted_rows_count", 514, kLong)});
  constexpr int64_t kNone = 0;
  AvroWriter out;
  for (const Manifest& each : manifests) {
    out.add_bytes(each.uri);
    for (const int64_t number :
         {each.bytes, kNone, int64_t{std::to_underlying(each.content)}, each.version,
          each.oldest_version, each.version, each.added_files, each.existing_files, kNone,
          each.added_rows, each.existing_rows, kNone}) {
      out.add_long(number);
    }
  }
  return avro_file(kSchema,
                   {{"format-version", "2"},
                    {"snapshot-id", std::to_string(version)},
                    {"sequence-number", std::to_string(version)}},
                   std::ssize(manifests), out);
}

}  // namespace tarn::iceberg
