#include "node/wire.h"

#include "pg/guard.h"

namespace tarn::node {
namespace {

// The members that travel as they are, for both directions.
void plain_fields_of_file(auto& file, auto& wire) {
  wire(file.path, file.bytes, file.crc32, file.ids, file.id, file.memory_bytes, file.partition);
}
void plain_fields_of_column(auto& column, auto& wire) {
  auto& stats = column.stats;
  wire(column.bytes, stats.rows, stats.nulls, stats.has_nan, stats.has_negative_zero,
       stats.has_irregular);
}

// They become the precision and scale of a decimal. The limits are those of PostgreSQL's numeric.
bool are_possible(const Digits& digits) {
  constexpr int kMostBeforePoint = 131'072;
  constexpr int kMostAfterPoint = 16'383;
  return digits.before_point >= 0 && digits.before_point <= kMostBeforePoint &&
         digits.min_scale >= 0 && digits.min_scale <= digits.max_scale &&
         digits.max_scale <= kMostAfterPoint;
}

// The SQL that reads an outside file names each of its columns, and takes the table's by position.
bool has_all_positions(const DataFile& file) {
  const int count = file.outside_schema->columns;
  return count >= 0 && count <= MaxAttrNumber &&
         std::ranges::all_of(file.columns | std::views::values, [&](const FileColumn& column) {
           return column.outside && column.outside->position >= 0 &&
                  column.outside->position < count;
         });
}

}  // namespace

void fail_malformed() {
  throw Error(sqlstate::kInvalidParameterValue,
              "malformed message between a compute node and its catalog server");
}

void Writer::put(const std::string& text) {
  put(text.size());
  bytes_ += text;
}

void Reader::get(std::string& text) {
  const auto size = next<size_t>();
  text.assign(take(size), size);
}

void Writer::put(const RowIds& ids) {
  put(ids.runs().size());
  for (const Run& run : ids.runs()) (*this)(run.first, run.count);
}

void Reader::get(RowIds& ids) {
  for (auto left = next<size_t>(); left > 0; --left) {
    const Run run{next<int64_t>(), next<int64_t>()};
    if (run.first < (ids.size() > 0 ? ids.end() : 0) || run.count <= 0 ||
        run.count > INT64_MAX - run.first) {
      fail_malformed();
    }
    ids.append(run);
  }
}

// Types and bounds travel as the catalog keeps them, so a bound is always one of its type.
void Writer::put(const DataFile& file) {
  plain_fields_of_file(file, *this);
  put(file.outside_schema.has_value());
  if (const auto& schema = file.outside_schema) (*this)(schema->fingerprint, schema->columns);
  put(file.columns.size());
  for (const auto& [id, column] : file.columns) {
    const auto format = [&](const Scalar& bound) { return format_scalar(bound, column.type); };
    (*this)(id, column.type.catalog_name(), column.stats.min.and_then(format),
            column.stats.max.and_then(format));
    plain_fields_of_column(column, *this);
    put(column.stats.digits.has_value());
    if (const auto& it = column.stats.digits)
      (*this)(it->before_point, it->min_scale, it->max_scale);
    put(column.outside.has_value());
    if (const auto& it = column.outside) (*this)(it->position, std::to_underlying(it->reading));
  }
}

void Reader::get(DataFile& file) {
  pg::check_for_interrupts();
  plain_fields_of_file(file, *this);
  if (file.ids.size() == 0) fail_malformed();
  if (next<bool>()) file.outside_schema = {next<int64_t>(), next<int>()};
  for (auto left = next<size_t>(); left > 0; --left) {
    FileColumn& column = file.columns[next<int>()];
    const Type type = column.type = Type::from_catalog_name(next<std::string>());
    const auto parse = [&](const std::string& text) { return parse_scalar(text, type); };
    column.stats.min = next<std::optional<std::string>>().and_then(parse);
    column.stats.max = next<std::optional<std::string>>().and_then(parse);
    plain_fields_of_column(column, *this);
    if (next<bool>()) column.stats.digits = {next<int>(), next<int>(), next<int>()};
    if (column.stats.digits && !are_possible(*column.stats.digits)) fail_malformed();
    if (next<bool>())
      column.outside = {next<int>(), static_cast<OutsideColumn::Reading>(next<char>())};
  }
  if (file.outside_schema && !has_all_positions(file)) fail_malformed();
}

const char* Reader::take(size_t count) {
  if (count > rest_.size()) fail_malformed();
  return std::exchange(rest_, rest_.substr(count)).begin();
}

void Reader::finish() const {
  if (!rest_.empty()) fail_malformed();
}

}  // namespace tarn::node
