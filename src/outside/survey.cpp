#include "outside/survey.h"

#include <algorithm>

#include "base/error.h"
#include "base/format.h"
#include "base/text.h"
#include "sqlgen/literal.h"
#include "sqlgen/parquet.h"

namespace tarn::outside {
namespace {

constexpr size_t kLongestBound = 256;

// What the footer says of one field.
struct Footer {
  int64_t bytes = 0;
  int64_t plain_bytes = 0;
  bool counts_nulls = true;
  bool has_bounds = true;
  bool has_misleading_bounds = false;
};

// Engine SQL for one field: aggregates over the rows of the file, or over those of its footer.
struct Measures {
  std::string nulls;
  std::string min = "NULL";
  std::string max = "NULL";
  std::string has_nan = "false";
  std::string has_negative_zero = "false";
  std::string has_zero_byte = "false";
  std::string decoding = "NULL";  // the engine could answer all the others from the footer

  static constexpr size_t kCount = 7;
  [[nodiscard]] std::string sql() const {
    return fmt("({})::BIGINT, {}, {}, ({}) IS TRUE, ({}) IS TRUE, ({}) IS TRUE, {}", nulls, min,
               max, has_nan, has_negative_zero, has_zero_byte, decoding);
  }
};

bool has_bounds(Type type) {
  return !type.is_list && !type.is(Kind::Json) && !type.is(Kind::Interval);
}

std::vector<Footer> read_footer(const File& file, std::span<const Field> fields) {
  enum Output : uint8_t { kLeaf, kBytes, kPlain, kNulls, kBounds, kOld, kOfBytes, kFeature };
  std::vector<Footer> footers(fields.size());
  const auto visit = [&](const engine::Chunk& chunk, size_t row) {
    if (!chunk[kFeature].is_null(row))
      file.fail_unsupported(std::string(chunk[kFeature].string(row)));
    const auto field =
        std::ranges::upper_bound(fields, chunk[kLeaf].at<int64_t>(row), {},
                                 [](const Field& each) { return each.leaves.end(); });
    if (field == fields.end()) file.fail_invalid("A row group has more columns than the schema.");
    Footer& footer = footers[field - fields.begin()];
    footer.bytes += chunk[kBytes].at<int64_t>(row);
    footer.plain_bytes += chunk[kPlain].at<int64_t>(row);
    footer.counts_nulls &= chunk[kNulls].at<bool>(row);
    footer.has_bounds &= chunk[kBounds].at<bool>(row);
    footer.has_misleading_bounds |=
        chunk[kOld].at<bool>(row) &&
        (chunk[kOfBytes].at<bool>(row) || field->catalog_type.contains("uint"));
  };
  file.query(
      fmt("SELECT column_id, total_compressed_size, total_uncompressed_size, "
          "stats_null_count IS NOT NULL, "
          "(stats_null_count = num_values OR stats_min_value || stats_max_value IS NOT NULL) IS "
          "TRUE, "
          "stats_min IS NOT NULL AND stats_min_value IS NULL, type LIKE '%BYTE_ARRAY', "
          "CASE WHEN compression IN ('LZ4', 'LZO') THEN 'the deprecated codec ' || compression "
          "WHEN encodings LIKE '%BYTE_STREAM_SPLIT%' AND type NOT IN ('FLOAT', 'DOUBLE') "
          "THEN 'the encoding BYTE_STREAM_SPLIT for ' || type END FROM parquet_metadata({})",
          sqlgen::path_literal(file.path)),
      visit);
  return footers;
}

Measures measure_rows(const Field& field) {
  const std::string value = sqlgen::outside_value(field.source, field.type);
  Measures measures{.nulls = fmt("count(*) - count({})", value),
                    .decoding = fmt("bit_xor(hash({}))", value)};
  if (field.type.is_float()) {
    measures.has_nan = fmt("bool_or(isnan({}))", value);
    measures.has_negative_zero = fmt("bool_or({0} = 0 AND signbit({0}))", value);
  }
  if (field.type.is(Kind::Text))
    measures.has_zero_byte = fmt("bool_or(contains({}, chr(0)))", value);
  if (!has_bounds(field.type)) return measures;
  // Not FILTER, which takes memory for every column of the statement. And not the bare column,
  // whose bounds the engine would take from the footer.
  const std::string counted =
      fmt("CASE WHEN {} THEN {} END",
          field.type.is_float() ? fmt("NOT isnan({})", value) : "file_row_number % 2 < 2", value);
  measures.min = fmt("min({})", counted);
  measures.max = fmt("max({})", counted);
  return measures;
}

Measures measure_footer(const Field& field, const Footer& footer) {
  const auto own = [&](const std::string& value) {
    return fmt("CASE WHEN column_id = {} THEN {} END", field.leaves.first, value);
  };
  Measures measures{.nulls = fmt("coalesce(sum({}), 0)", own("stats_null_count"))};
  // No footer rules these out.
  if (field.type.is_float()) measures.has_nan = measures.has_negative_zero = "true";
  if (!footer.has_bounds || field.source.reading != OutsideColumn::Reading::Cast) return measures;
  const auto bound = [&](const char* which) {
    const std::string text = fmt("stats_{}_value", which);
    // A backslash begins the escape of a byte that is no text.
    const std::string value =
        fmt("CASE WHEN {0} NOT ILIKE '%nan' AND NOT contains({0}, '\\') "
            "THEN TRY_CAST(TRY_CAST({0} AS {1}) AS {2}) END",
            text, field.engine_type, sqlgen::type_name(field.type));
    return fmt("CASE WHEN count({0}) = count({1}) THEN {2}({1}) END", own(text), own(value), which);
  };
  measures.min = bound("min");
  measures.max = bound("max");
  return measures;
}

std::optional<Scalar> read_bound(const engine::Vector& vector, Type type) {
  if (vector.is_null(0)) return std::nullopt;
  if (type.is(Kind::Float32)) return double{vector.at<float>(0)};
  if (type.is(Kind::Float64)) return vector.at<double>(0);
  if (!type.is_string()) return load_integer(vector.data(), 0, type.width());
  const std::string_view text = vector.string(0);
  if (text.size() > kLongestBound || (type.is(Kind::Text) && text.contains('\0')))
    return std::nullopt;
  return std::string(text);
}

bool contradicts(const ColumnStats& claimed, const ColumnStats& found) {
  return claimed.nulls != found.nulls || (claimed.min && found.min && found.min < claimed.min) ||
         (claimed.max && found.max && found.max > claimed.max);
}

// Fields that are measured in one statement.
class Pass {
 public:
  void add(const Field& field, const Measures& measures, ColumnStats& stats) {
    outputs_ += ", " + measures.sql();
    members_.emplace_back(&field, &stats);
  }

  // Returns the number of rows in `table`.
  [[nodiscard]] int64_t run(const File& file, const std::string& table) const {
    int64_t rows = 0;
    file.query(fmt("SELECT count(*){} FROM {}", outputs_, table),
               [&](const engine::Chunk& chunk, size_t /*row*/) {
                 rows = chunk[0].at<int64_t>(0);
                 for (size_t i = 0; i < members_.size(); ++i) read(file, chunk, i);
               });
    return rows;
  }

 private:
  void read(const File& file, const engine::Chunk& chunk, size_t member) const {
    const auto [field, stats] = members_[member];
    size_t next = 1 + (member * Measures::kCount);
    *stats = {.nulls = chunk[next++].at<int64_t>(0),
              .min = read_bound(chunk[next++], field->type),
              .max = read_bound(chunk[next++], field->type),
              .has_nan = chunk[next++].at<bool>(0),
              .has_negative_zero = chunk[next++].at<bool>(0)};
    if (!chunk[next].at<bool>(0)) return;
    throw Error(sqlstate::kCharacterNotInRepertoire,
                fmt("column \"{}\" of file \"{}\" has a zero byte, which text cannot hold",
                    field->name, file.name));
  }

  std::string outputs_;
  std::vector<std::pair<const Field*, ColumnStats*>> members_;
};

}  // namespace

Survey survey(const File& file, std::span<const Field> fields, int64_t file_bytes) {
  const std::vector<Footer> footers = read_footer(file, fields);
  Survey found;
  found.columns.resize(fields.size());
  std::vector<std::optional<ColumnStats>> claimed(fields.size());  // of those that are decoded too
  Pass over_rows;
  Pass over_footer;
  for (size_t i = 0; const Field& field : fields) {
    const Footer& footer = footers[i];
    FileColumn& column = found.columns[i] = {field.type, {}, footer.bytes, field.source};
    found.has_misleading_bounds |= footer.has_misleading_bounds;
    const bool is_in_footer = footer.counts_nulls && has_bounds(field.type);
    const bool is_decoded = !is_in_footer || file_bytes <= kLargestDecodedFile;
    if (is_decoded) over_rows.add(field, measure_rows(field), column.stats);
    if (is_in_footer)
      over_footer.add(field, measure_footer(field, footer),
                      is_decoded ? claimed[i].emplace() : column.stats);
    ++i;
  }
  const std::string table = sqlgen::outside_table({&file.path, 1}, static_cast<int>(fields.size()));
  found.rows = over_rows.run(file, table);
  const std::string path = sqlgen::path_literal(file.path);
  std::ignore = over_footer.run(file, fmt("parquet_metadata({})", path));
  file.query(fmt("SELECT num_rows FROM parquet_file_metadata({})", path),
             [&](const engine::Chunk& chunk, size_t row) {
               if (chunk[0].at<int64_t>(row) != found.rows)
                 file.fail_invalid("Its row groups do not add up to its row count.");
             });
  if (file_bytes > kLargestDecodedFile)
    file.query(fmt("FROM {} LIMIT 1", table), [](const engine::Chunk&, size_t) {});
  for (size_t i = 0; FileColumn& column : found.columns) {
    column.stats.rows = found.rows;
    found.has_misleading_bounds |= claimed[i] && contradicts(*claimed[i], column.stats);
    const auto width = static_cast<int64_t>(std::max(column.type.width(), sizeof(int32_t)));
    found.memory_bytes += std::max(footers[i++].plain_bytes, found.rows * width);
  }
  return found;
}

}  // namespace tarn::outside
