#include "table/file_writer.h"

#include <fcntl.h>

#include <charconv>

#include "base/text.h"
#include "convert/encoding.h"
#include "engine/feed.h"
#include "pg/engine_host.h"
#include "pg/guard.h"
#include "pg/settings.h"
#include "sqlgen/parquet.h"
#include "storage/local_file.h"
#include "table/file_check.h"
#include "table/new_files.h"

namespace tarn {
namespace {

using Names = std::map<int, std::string>;  // by field id

// The engine ignores case in names, and reserves one.
Names choose_names(const Batch& rows) {
  std::set<std::string> taken{"__duckdb_field_id"};
  const auto unique = [&](std::string name) {
    while (!taken.insert(ascii_lower(name)).second) name += '_';
    return name;
  };
  Names names;
  for (const Field& column : rows.columns()) {
    names[column.id] = unique(to_utf8(column.name).value_or(fmt("column{}", column.id)));
  }
  for (const Field& column : rows.columns()) {
    names[field_id(column.id, FieldSlot::Exact)] = unique(names[column.id] + "__exact");
  }
  return names;
}

std::vector<sqlgen::WrittenField> choose_fields(const DataFile& file, const Names& names) {
  std::vector<sqlgen::WrittenField> fields;
  for (const auto& [id, column] : file.columns) {
    fields.push_back({{id, names.at(id), column.type}, fmt("c{}", id)});
  }
  for (const auto& [id, column] : file.columns) {
    if (!column.stats.has_irregular) continue;
    const int exact = field_id(id, FieldSlot::Exact);
    fields.push_back({{exact, names.at(exact), {Kind::Blob}}, fmt("e{}", id)});
  }
  // Parquet has no files without columns.
  if (fields.empty()) {
    fields.push_back({{field_id(0, FieldSlot::Exact), "nothing", {Kind::Boolean}}, "\"nothing\""});
  }
  return fields;
}

// `result` is the engine's report: a row count, and statistics by the quoted path of each leaf.
void read_report(const engine::Chunk& result, const Names& names, DataFile& file) {
  constexpr size_t kRowCount = 1;
  constexpr size_t kStatistics = 4;
  if (result[kRowCount].at<int64_t>(0) != file.rows()) {
    throw Error(sqlstate::kInternalError, fmt("rows are missing from \"{}\"", file.path));
  }
  std::map<std::string, int64_t, std::less<>> leaf_bytes;
  const Run leaves = result[kStatistics].list(0);
  const engine::Vector paths = result[kStatistics].elements().member(0);
  const engine::Vector facts = result[kStatistics].elements().member(1);
  for (int64_t leaf = leaves.first; leaf < leaves.end(); ++leaf) {
    for (int64_t i = facts.list(leaf).first; i < facts.list(leaf).end(); ++i) {
      if (facts.elements().member(0).string(i) != "column_size_bytes") continue;
      const std::string_view bytes = facts.elements().member(1).string(i);
      std::from_chars(bytes.begin(), bytes.end(),
                      leaf_bytes[std::string(paths.string(leaf)) + '.']);
    }
  }
  for (auto& [id, column] : file.columns) {
    const std::string prefix = enclose(names.at(id), '"') + '.';
    for (auto leaf = leaf_bytes.lower_bound(prefix);
         leaf != leaf_bytes.end() && leaf->first.starts_with(prefix); ++leaf) {
      column.bytes += leaf->second;
    }
  }
}

}  // namespace

bool is_full(const Batch& buffer, const WriteOptions& options) {
  const size_t groups = buffer.rows() / options.row_group_rows;
  return buffer.rows() % options.row_group_rows == 0 &&
         buffer.memory() + (buffer.memory() / groups) > settings::write_buffer_bytes();
}

std::map<int, FileColumn> measure_columns(const Batch& rows) {
  std::map<int, FileColumn> columns;
  for (size_t i = 0; i < rows.columns().size(); ++i) {
    columns[rows.columns()[i].id] = {rows.columns()[i].type, measure(rows, i)};
  }
  return columns;
}

FileWriter::FileWriter(std::shared_ptr<const Batch> rows, DataFile draft,
                       new_files::Destination destination, WriteOptions options)
    : rows_(std::move(rows)),
      draft_(std::move(draft)),
      destination_(std::move(destination)),
      options_(std::move(options)) {
  draft_.path = destination_.path;
  draft_.memory_bytes = static_cast<int64_t>(rows_->memory());
  start();
}

void FileWriter::start() {
  driver_.emplace(pg::engine_database(),
                  [this, names = choose_names(*rows_)](engine::Connection& connection,
                                                       const std::stop_token& stop) {
                    write(connection, names, [&] {
                      if (stop.stop_requested())
                        throw engine::EngineError(DUCKDB_ERROR_INTERRUPT, "interrupted");
                    });
                  });
}

void FileWriter::write(engine::Connection& connection, const Names& names,
                       const storage::Tick& tick) {
  draft_.columns = measure_columns(*rows_);
  const bool has_negative_zero = std::ranges::any_of(
      draft_.columns, [](const auto& column) { return column.second.stats.has_negative_zero; });
  const engine::Feed feed(rows_);
  const std::string& path = destination_.local_path;
  storage::remove_path(path);  // of an attempt that failed
  connection.run(sqlgen::write_file(feed.sql(), choose_fields(draft_, names), path, options_,
                                    !has_negative_zero),
                 [&](const engine::Chunk& result) { read_report(result, names, draft_); });
  const storage::Digest digest = storage::LocalStore().digest_of(path, tick);
  draft_.bytes = digest.bytes;
  draft_.crc32 = digest.crc32;
  destination_.seal(digest, tick);
}

const std::shared_ptr<const DataFile>& FileWriter::finish() {
  if (file_) return file_;
  if (!driver_) start();
  try {
    driver_->finish(pg::sleep_until_readable);
  } catch (const std::exception&) {
    driver_.reset();
    throw;
  }
  trust_file(draft_);
  file_ = std::make_shared<const DataFile>(draft_);
  driver_.reset();
  rows_.reset();
  return file_;
}

void FileWriter::discard() noexcept {
  driver_.reset();
  new_files::remove(draft_.path);
}

}  // namespace tarn
