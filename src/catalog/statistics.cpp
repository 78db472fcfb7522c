#include "catalog/statistics.h"

namespace tarn::catalog {
namespace {

Lookup of_table(int64_t table_id) { return {"pga_table_stats_pkey", {table_id}}; }
Lookup of_column(int64_t column_id) { return {"pga_table_column_stats_pkey", {column_id}}; }

Cells bound_cells(const ColumnStats& stats, Type type) {
  const auto format = [&](const Scalar& bound) { return format_scalar(bound, type); };
  return {{"min_value", stats.min.and_then(format)}, {"max_value", stats.max.and_then(format)}};
}

void read_bounds(const Row& row, Type type, ColumnStats& stats) {
  const auto parse = [&](const std::string& text) { return parse_scalar(text, type); };
  stats.min = row.optional_text("min_value").and_then(parse);
  stats.max = row.optional_text("max_value").and_then(parse);
}

Cells empty_table() {
  return {{"record_count", int64_t{0}},
          {"next_row_id", int64_t{0}},
          {"file_size_bytes", int64_t{0}},
          {"flushed_below", int64_t{0}}};
}

Cells column_cells(const ColumnStats& stats, Type type) {
  const bool can_be_nan = type.is_float() || type.is(Kind::Decimal) || type.is(Kind::NumericText);
  Cells cells = bound_cells(stats, type);
  cells.emplace_back("contains_null", stats.nulls > 0);
  cells.emplace_back("contains_nan", can_be_nan ? std::optional(stats.has_nan) : std::nullopt);
  cells.emplace_back("contains_value", stats.has_values());
  return cells;
}

// The table's statistics keep no counts, so these only stand for "some" and "none".
ColumnStats read_column(const Row& row, Type type) {
  ColumnStats stats{.nulls = row.flag("contains_null") ? 1 : 0,
                    .has_nan = row.flag("contains_nan")};
  stats.rows = stats.nulls + (row.flag("contains_value") ? 1 : 0);
  read_bounds(row, type, stats);
  return stats;
}

}  // namespace

int64_t estimate_record_count(int64_t table_id) {
  const CatalogTable table("pga_table_stats");
  const auto row = table.last(of_table(table_id));
  return row ? row->number("record_count") : 0;
}

FileColumns read_file_stats(int64_t file_id, Snapshot snapshot) {
  FileColumns columns;
  const CatalogTable table("pga_file_column_statistics", snapshot);
  table.scan({"pga_file_column_statistics_pkey", {file_id}}, [&](const Row& row) {
    const auto small = [&](const char* column) { return static_cast<int>(row.number(column)); };
    FileColumn& column = columns[small("field_id")];
    column = {.type = Type::from_catalog_name(row.text("stored_type")),
              .stats = {.rows = row.number("value_count"),
                        .nulls = row.number("null_count"),
                        .has_nan = row.flag("contains_nan"),
                        .has_negative_zero = row.flag("contains_negative_zero"),
                        .has_irregular = row.flag("contains_irregular")},
              .bytes = row.number("column_size")};
    read_bounds(row, column.type, column.stats);
    if (const auto reading = row.optional_text("source_reading")) {
      column.outside = {small("source_position"),
                        static_cast<OutsideColumn::Reading>(reading->at(0))};
    }
    if (row.is_null("max_scale")) return;
    column.stats.digits = {small("integer_digits"), small("min_scale"), small("max_scale")};
  });
  return columns;
}

void add_table_stats(int64_t table_id) {
  Cells cells = empty_table();
  cells.emplace_back("table_id", table_id);
  cells.emplace_back("file_changes", int64_t{0});
  CatalogTable("pga_table_stats").insert(cells);
}

void add_column_stats(int64_t table_id, int64_t column_id, bool old_rows_have_a_value) {
  const int64_t rows = estimate_record_count(table_id);
  Cells cells = column_cells({.rows = rows, .nulls = old_rows_have_a_value ? 0 : rows}, {});
  cells.emplace_back("column_id", column_id);
  CatalogTable("pga_table_column_stats").insert(cells);
}

void add_file_stats(int64_t file_id, const ColumnIds& ids, const FileColumns& columns) {
  CatalogTable table("pga_file_column_statistics");
  for (const auto& [field, column] : columns) {
    if (!ids.contains(field)) continue;  // dropped since the file was written
    const ColumnStats& stats = column.stats;
    const auto digits = [&](int Digits::* part) {
      return stats.digits.transform([&](const Digits& all) { return all.*part; });
    };
    Cells cells = bound_cells(stats, column.type);
    cells.append_range(Cells{{"data_file_id", file_id},
                             {"column_id", ids.at(field)},
                             {"column_size", column.bytes},
                             {"value_count", stats.rows},
                             {"null_count", stats.nulls},
                             {"field_id", field},
                             {"stored_type", column.type.catalog_name()},
                             {"contains_nan", stats.has_nan},
                             {"contains_negative_zero", stats.has_negative_zero},
                             {"contains_irregular", stats.has_irregular},
                             {"integer_digits", digits(&Digits::before_point)},
                             {"min_scale", digits(&Digits::min_scale)},
                             {"max_scale", digits(&Digits::max_scale)}});
    if (column.outside) {
      cells.emplace_back("source_position", column.outside->position);
      cells.emplace_back("source_reading",
                         std::string(1, std::to_underlying(column.outside->reading)));
    }
    table.insert(cells);
  }
}

void extend_table_stats(int64_t table_id, const ColumnIds& ids, const RowIds& rows, int64_t bytes,
                        const FileColumns& columns) {
  CatalogTable tables("pga_table_stats");
  const Row table = tables.one(of_table(table_id));
  tables.update(table, {{"record_count", table.number("record_count") + rows.size()},
                        {"next_row_id", std::max(table.number("next_row_id"), rows.end())},
                        {"file_size_bytes", table.number("file_size_bytes") + bytes},
                        {"file_changes", table.number("file_changes") + (bytes == 0 ? 0 : 1)},
                        {"flushed_below", std::min(table.number("flushed_below"),
                                                   bytes == 0 ? rows.first() : INT64_MAX)}});

  CatalogTable column_stats("pga_table_column_stats");
  for (const auto& [field, column_id] : ids) {
    // Rows that are older than a column of the same transaction may hold anything in it.
    const FileColumn unknown{.stats = {.rows = 2, .nulls = 1}};
    const FileColumn& added = columns.contains(field) ? columns.at(field) : unknown;
    const Row row = column_stats.one(of_column(column_id));
    ColumnStats stats = read_column(row, added.type);
    stats.merge(added.stats);
    const Cells cells = column_cells(stats, added.type);
    if (!row.has(cells)) column_stats.update(row, cells);
  }
}

RowId flushed_below(int64_t table_id, Snapshot snapshot) {
  const CatalogTable tables("pga_table_stats", snapshot);
  const auto row = tables.last(of_table(table_id));
  return row ? row->number("flushed_below") : 0;
}

std::optional<int64_t> version_of_files(int64_t table_id, Snapshot snapshot) {
  const CatalogTable tables("pga_table_stats", snapshot);
  const auto row = tables.last(of_table(table_id));
  if (!row || pg::call(TransactionIdIsCurrentTransactionId, row->writer())) return std::nullopt;
  return row->number("file_changes");
}

void set_flushed_below(int64_t table_id, RowId id) {
  CatalogTable tables("pga_table_stats");
  tables.update(tables.one(of_table(table_id)), {{"flushed_below", id}});
}

void count_file_bytes(int64_t table_id, int64_t added_bytes) {
  CatalogTable tables("pga_table_stats");
  const Row table = tables.one(of_table(table_id));
  tables.update(table, {{"file_size_bytes", table.number("file_size_bytes") + added_bytes},
                        {"file_changes", table.number("file_changes") + 1}});
}

void count_deleted_rows(int64_t table_id, int64_t rows) {
  CatalogTable tables("pga_table_stats");
  const Row table = tables.one(of_table(table_id));
  tables.update(table, {{"record_count", table.number("record_count") - rows}});
}

void forget_column_bounds(int64_t column_id) {
  CatalogTable columns("pga_table_column_stats");
  columns.update(columns.one(of_column(column_id)), bound_cells({}, {}));
}

void clear_table_stats(int64_t table_id) {
  CatalogTable tables("pga_table_stats");
  tables.update(tables.one(of_table(table_id)), empty_table());
  CatalogTable columns("pga_table_column_stats");
  for (const auto& [field, column_id] : column_ids(table_id)) {
    columns.update(columns.one(of_column(column_id)), column_cells({}, {}));
  }
}

}  // namespace tarn::catalog
