// The three statistics tables.
#pragma once

#include "catalog/columns.h"
#include "model/data_file.h"

namespace tarn::catalog {

using FileColumns = std::map<int, FileColumn>;

// For the planner: a concurrent commit can make it 0.
[[nodiscard]] int64_t estimate_record_count(int64_t table_id);

[[nodiscard]] FileColumns read_file_stats(int64_t file_id, Snapshot snapshot);

// No live batch has a lower id. Scans start there, to pass over the index entries of flushed ones.
[[nodiscard]] RowId flushed_below(int64_t table_id, Snapshot snapshot);

// Tells one set of the table's live files from every other. Nothing if this transaction is
// changing them, since an abort would free the number.
[[nodiscard]] std::optional<int64_t> version_of_files(int64_t table_id, Snapshot snapshot);

// All below need the commit lock.

void add_table_stats(int64_t table_id);
void add_column_stats(int64_t table_id, int64_t column_id, bool old_rows_have_a_value);
void add_file_stats(int64_t file_id, const ColumnIds& ids, const FileColumns& columns);

// Counts new rows into the statistics of their table.
void extend_table_stats(int64_t table_id, const ColumnIds& ids, const RowIds& rows, int64_t bytes,
                        const FileColumns& columns);

void count_file_bytes(int64_t table_id, int64_t added_bytes);
void set_flushed_below(int64_t table_id, RowId id);
void count_deleted_rows(int64_t table_id, int64_t rows);

// For a column whose bounds no longer read as its type.
void forget_column_bounds(int64_t column_id);

void clear_table_stats(int64_t table_id);

}  // namespace tarn::catalog
