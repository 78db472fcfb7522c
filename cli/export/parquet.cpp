// The engine writes the file, from a table function that pulls rows from the server.
#include <algorithm>

#include "base/format.h"
#include "base/text.h"
#include "engine/database.h"
#include "engine/vector_writer.h"
#include "export/result_types.h"
#include "export/server_text.h"
#include "export/writers.h"
#include "import/values/words.h"
#include "sqlgen/literal.h"

namespace tarn::cli::exporting {
namespace {

class ServerRows {
 public:
  ServerRows(db::Connection& connection, const std::string& query, std::vector<Field> fields)
      : fields_(std::move(fields)), stream_(connection, query) {}

  void register_as(const char* name, const engine::Connection& engine) {
    const engine::Handle<duckdb_table_function, duckdb_destroy_table_function> function(
        duckdb_create_table_function());
    duckdb_table_function_set_name(function.get(), name);
    duckdb_table_function_set_extra_info(function.get(), this, nullptr);
    duckdb_table_function_set_bind(function.get(), bind);
    duckdb_table_function_set_init(function.get(), [](duckdb_init_info) {});
    duckdb_table_function_set_function(function.get(), scan);
    if (duckdb_register_table_function(engine.get(), function.get()) == DuckDBError) {
      throw engine::EngineError(DUCKDB_ERROR_INVALID, "could not register the server's rows");
    }
  }

  // The engine would keep only the words of such an error.
  void rethrow_failure() const {
    if (failure_) std::rethrow_exception(failure_);
  }
  [[nodiscard]] int64_t count() const { return count_; }

 private:
  static void bind(duckdb_bind_info info) {
    for (const Field& field : static_cast<ServerRows*>(duckdb_bind_get_extra_info(info))->fields_) {
      duckdb_bind_add_result_column(info, field.name.c_str(),
                                    engine::logical_type(field.type).get());
    }
  }

  static void scan(duckdb_function_info info, duckdb_data_chunk output) {
    ServerRows& self = *static_cast<ServerRows*>(duckdb_function_get_extra_info(info));
    try {
      self.fill(output);
    } catch (...) {
      self.failure_ = std::current_exception();
      duckdb_function_set_error(info, "the rows could not be read");
    }
  }

  void fill(duckdb_data_chunk output) {
    const int rows = stream_.next_chunk();
    columns_.clear();
    for (const Field& field : fields_) columns_.push_back(read_column(field, rows));
    for (size_t i = 0; i < columns_.size(); ++i) {
      engine::write_vector(columns_[i], rows, duckdb_data_chunk_get_vector(output, i));
    }
    duckdb_data_chunk_set_size(output, rows);
    count_ += rows;
  }

  [[nodiscard]] Column read_column(const Field& field, int rows) const {
    Column column(field.type);
    for (int row = 0; row < rows; ++row) {
      const std::optional<std::string_view> text = stream_.value(row, field.id);
      if (!text) {
        column.append_null();
      } else if (!append_printed(column, *text)) {
        throw Error(sqlstate::kFeatureNotSupported,
                    fmt("row {}, column {}: Parquet's {} cannot hold {}", count_ + row + 1,
                        field.name, field.type.catalog_name(), importing::excerpt(*text)),
                    {}, "Pass a --query that casts the column to text.");
      }
    }
    return column;
  }

  std::vector<Field> fields_;
  db::RowStream stream_;
  std::vector<Column> columns_;  // the engine's last chunk points into them
  std::exception_ptr failure_;
  int64_t count_ = 0;
};

}  // namespace

Written write_parquet(db::Connection& connection, const std::string& query,
                      const std::string& path) {
  const std::vector<Field> fields = fields_of(connection, query);
  // A dictionary would turn -0 into 0.
  const bool has_floats = std::ranges::any_of(
      fields, [](const Field& field) { return field.type.element().is_float(); });
  ServerRows rows(connection, query, fields);
  engine::Database database({.memory_bytes = int64_t{4} << 30U}, "");
  engine::Connection engine(database);
  rows.register_as("server_rows", engine);
  const auto ignore = [](const engine::Chunk&) {};
  // The engine asks this of a bound on a row group's bytes. Its one thread keeps the order anyway.
  engine.run("SET preserve_insertion_order = false", ignore);
  try {
    engine.run(fmt("COPY (FROM server_rows()) TO {} (FORMAT parquet, PARQUET_VERSION v1, "
                   "COMPRESSION zstd, ROW_GROUP_SIZE_BYTES '128MB', USE_TMP_FILE false{})",
                   sqlgen::quote(path), has_floats ? ", DICTIONARY_SIZE_LIMIT 0" : ""),
               ignore);
  } catch (const engine::EngineError&) {
    rows.rethrow_failure();
    throw;
  }
  return {.rows = rows.count()};
}

}  // namespace tarn::cli::exporting
