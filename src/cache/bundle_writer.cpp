#include "cache/bundle_writer.h"

#include "cache/zones.h"
#include "engine/attachment.h"
#include "pg/engine_host.h"
#include "sqlgen/parquet.h"

namespace tarn::cache {
namespace {

using Runs = std::span<const std::vector<const DataFile*>>;

void run_to_end(std::string sql) {
  for (const auto stream = pg::run_in_engine(std::move(sql)); stream->next();) continue;
}

int64_t rows_in(auto&& files) {
  return std::ranges::fold_left(files | std::views::transform(&DataFile::rows), 0L, std::plus());
}

void copy_rows(const std::string& catalog, Runs runs, std::span<const Field> fields) {
  std::string columns;
  for (const Field& field : fields) columns += field.name + ", ";
  for (size_t first = 0; const std::vector<const DataFile*>& files : runs) {
    run_to_end(
        fmt("{} {}.main.rows {} SELECT {}CAST(file_index + {} AS UBIGINT) AS file_index, "
            "file_row_number FROM {}",
            first == 0 ? "CREATE TABLE" : "INSERT INTO", catalog, first == 0 ? "AS" : "", columns,
            first, sqlgen::read_files(files, fields, rows_in(files))));
    first += files.size();
  }
  run_to_end("CHECKPOINT " + catalog);
}

bool may_have_null_strings(const Field& field, Runs runs) {
  const auto may_have_null = [&](const DataFile* file) {
    const auto stored = file->columns.find(field.id);
    return stored == file->columns.end() || stored->second.outside ||
           stored->second.stats.nulls > 0 || stored->second.stats.has_irregular;
  };
  return field.type.element().is_string() &&
         (field.type.is_list || std::ranges::any_of(runs | std::views::join, may_have_null));
}

// DuckDB 1.5.1 reads a string that it keeps out of line once more for each NULL after it, and runs
// out of memory.
std::set<int> unreadable_fields(const std::string& catalog, Runs runs,
                                std::span<const Field> fields) {
  const auto is_at_risk = [&](const Field& field) { return may_have_null_strings(field, runs); };
  if (std::ranges::none_of(fields, is_at_risk)) return {};
  std::set<int> unreadable;
  const auto stream =
      pg::run_in_engine(fmt("SELECT DISTINCT column_id FROM pragma_storage_info('{}.main.rows') "
                            "WHERE starts_with(segment_info, 'Overflow')",
                            catalog));
  while (const std::optional<engine::Chunk> chunk = stream->next()) {
    for (size_t row = 0; row < chunk->rows(); ++row) {
      const Field& field = fields[(*chunk)[0].at<int64_t>(row)];
      if (is_at_risk(field)) unreadable.insert(field.id);
    }
  }
  return unreadable;
}

}  // namespace

std::map<int, Type> write_bundle(const std::string& path, Runs runs,
                                 std::span<const Field> fields) {
  const std::shared_ptr<engine::Database> database = pg::engine_database();
  const engine::Attachment draft(*database, path, rows_in(runs | std::views::join));
  copy_rows(draft.name(), runs, fields);
  std::map<int, Type> readable;
  for (const Field& field : fields) readable[field.id] = field.type;
  for (const int id : unreadable_fields(draft.name(), runs, fields)) readable.erase(id);
  run_to_end(zones_statement(draft.name(), readable));
  run_to_end("CHECKPOINT " + draft.name());
  return readable;
}

}  // namespace tarn::cache
