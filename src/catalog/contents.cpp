#include "catalog/contents.h"

#include "base/text.h"
#include "catalog/partitions.h"
#include "catalog/storages.h"
#include "model/packed_rows.h"
#include "pg/memory.h"

namespace tarn::catalog {
namespace {

Lookup live_batches(int64_t generation) { return {"tarn_inlined_batch_live", {generation}}; }
Lookup file_with_id(int64_t id) { return {"pga_data_file_pkey", {id}}; }

std::string format_runs(const RowIds& ids) {
  const auto pair = [](const Run& run) { return fmt("{},{}", run.first, run.count); };
  return fmt("{{{}}}", join(ids.runs(), ",", pair));
}

RowIds read_runs(const Row& row) {
  RowIds ids;
  const std::span<const int64_t> numbers = row.numbers("row_id_runs");
  for (size_t i = 0; i + 1 < numbers.size(); i += 2) ids.append({numbers[i], numbers[i + 1]});
  if (ids.size() == 0 || ids.size() != row.number("record_count")) {
    throw Error(sqlstate::kDataCorrupted, "row_id_runs and record_count disagree in axe_catalog");
  }
  return ids;
}

InlinedBatch read_batch(const Row& row) {
  return {row.tuple()->t_self, {row.number("row_id_start"), row.number("record_count")}};
}

// A file's description never changes, and reading its statistics is most of the cost of listing.
class FileCache {
 public:
  std::shared_ptr<const DataFile> describe(const std::string& folder, const Row& row,
                                           Snapshot snapshot) {
    std::string path = folder + row.text("path");
    if (const auto found = files_.find(path); found != files_.end()) return found->second;
    const int64_t id = row.number("data_file_id");
    auto file = std::make_shared<DataFile>(
        path, row.number("file_size_bytes"), static_cast<uint32_t>(row.number("checksum_crc32")),
        read_runs(row), read_file_stats(id, snapshot), id, row.number("memory_bytes"));
    if (row.text("path").contains('/')) file->partition = read_partition_values(id, snapshot);
    if (!row.is_null("source_schema")) {
      file->outside_schema = {row.number("source_schema"),
                              static_cast<int>(row.number("source_columns"))};
    }
    if (columns_ > kMostColumns) *this = {};
    columns_ += file->columns.size() + 1;
    return files_[std::move(path)] = std::move(file);
  }

 private:
  static constexpr size_t kMostColumns = 100'000;  // about 25 MB

  std::unordered_map<std::string, std::shared_ptr<const DataFile>> files_;
  size_t columns_ = 0;
};

Stored stored_file(const std::string& folder, const Row& row, Snapshot snapshot) {
  static FileCache cache;
  return {Span::of(row), cache.describe(folder, row, snapshot), {}, row.flag("is_moved")};
}

Stored stored_batch(const Row& row) { return {Span::of(row), nullptr, read_batch(row)}; }

// After batches up to `end` have been ended.
void pass_flushed(int64_t table_id, int64_t generation, RowId end) {
  Lookup rest = live_batches(generation);
  rest.at_least = flushed_below(table_id, SnapshotSelf);
  CatalogTable("tarn_inlined_batch").scan(rest, ForwardScanDirection, [&](const Row& first) {
    end = first.number("row_id_start");
    return false;
  });
  set_flushed_below(table_id, end);
}

}  // namespace

std::vector<Stored> list_files(const TableEntry& table, int64_t generation, Snapshot snapshot) {
  return list_files_after(table, generation, 0, snapshot);
}

std::vector<Stored> list_files_after(const TableEntry& table, int64_t generation, int64_t file_id,
                                     Snapshot snapshot) {
  const Lookup later{.index = "pga_data_file_live", .keys = {generation}, .at_least = file_id + 1};
  const std::string folder = table.folder();
  std::vector<Stored> files;
  CatalogTable("pga_data_file", snapshot).scan(later, [&](const Row& row) {
    files.push_back(stored_file(folder, row, snapshot));
  });
  return files;
}

std::vector<Stored> list_batches(const TableEntry& table, int64_t generation, Snapshot snapshot) {
  Lookup unflushed = live_batches(generation);
  unflushed.at_least = flushed_below(table.id, snapshot);
  std::vector<Stored> batches;
  CatalogTable("tarn_inlined_batch", snapshot).scan(unflushed, [&](const Row& row) {
    batches.push_back(stored_batch(row));
  });
  return batches;
}

std::vector<Stored> list_ended(const TableEntry& table, int64_t generation, Snapshot snapshot,
                               const std::function<bool(int64_t, TransactionId)>& is_wanted) {
  std::vector<Stored> ended;
  const auto add = [&](const char* name, const char* index, const auto& read) {
    CatalogTable(name, snapshot)
        .scan({index, {generation}}, BackwardScanDirection, [&](const Row& row) {
          if (!is_wanted(row.number("end_snapshot"), row.writer())) return false;
          ended.push_back(read(row));
          return true;
        });
  };
  add("pga_data_file", "pga_data_file_ended",
      [&](const Row& row) { return stored_file(table.folder(), row, snapshot); });
  add("tarn_inlined_batch", "tarn_inlined_batch_ended", stored_batch);
  return ended;
}

std::optional<InlinedBatch> find_batch(int64_t generation, RowId id, Snapshot snapshot) {
  Lookup nearest = live_batches(generation);
  nearest.at_most = id;
  const CatalogTable batches("tarn_inlined_batch", snapshot);
  const auto batch = batches.last(nearest).transform(read_batch);
  return batch && batch->ids.contains(id) ? batch : std::nullopt;
}

RowPack load_batch(ItemPointerData location) {
  const pg::Arena scratch;
  const auto in_scratch = scratch.reuse();
  const CatalogTable batches("tarn_inlined_batch");
  const Row row = batches.at(location);
  RowPack pack(row.text("tuples"));
  if (pack.rows() != row.number("record_count")) fail_damaged_batch();
  return pack;
}

bool is_file_listed(const std::string& path, Snapshot snapshot) {
  const CatalogTable files("pga_data_file", snapshot);
  return files.last({"pga_data_file_path_key", {path}}).has_value();
}

bool has_ever_had_files(int64_t table_id) {
  return CatalogTable("pga_data_file").last({"pga_data_file_order", {table_id}}).has_value();
}

bool is_live(const DataFile& file) {
  const CatalogTable files("pga_data_file");
  const auto row = files.last(file_with_id(file.id));
  return row && row->is_null("end_snapshot");
}

void end_stored(SnapshotRun& run, int64_t table_id, int64_t generation,
                std::span<const Stored> ended) {
  const Cells end{{"end_snapshot", run.snapshot()}};
  CatalogTable files("pga_data_file");
  CatalogTable schedule("pga_files_scheduled_for_deletion");
  CatalogTable batches("tarn_inlined_batch");
  int64_t bytes = 0;
  RowId end_of_batches = 0;
  for (const Stored& stored : ended) {
    if (!stored.file) {
      const Row row =
          batches.one({"tarn_inlined_batch_live", {generation, stored.batch.ids.first}});
      batches.update(row, end);
      pg::call(heap_freetuple, row.tuple());
      end_of_batches = std::max(end_of_batches, stored.batch.ids.end());
      continue;
    }
    const Row row = files.one(file_with_id(stored.file->id));
    files.update(row, end);
    schedule.insert({{"data_file_id", stored.file->id},
                     {"path", row.text("path")},
                     {"path_is_relative", true},
                     {"schedule_start", GetCurrentTimestamp()}});
    run.count_ended_file();
    bytes += stored.file->bytes;
  }
  if (bytes > 0) count_file_bytes(table_id, -bytes);
  if (end_of_batches > 0) pass_flushed(table_id, generation, end_of_batches);
}

void add_file(SnapshotRun& run, const TableEntry& table, int64_t generation, const DataFile& file,
              bool is_moved) {
  const int64_t table_id = table.id;
  if (!file.path.starts_with(table.folder())) {
    throw Error(sqlstate::kInternalError, fmt("\"{}\" is not in its table's folder", file.path));
  }
  CatalogTable files("pga_data_file");
  const auto previous = files.last({"pga_data_file_order", {table_id}});
  const int64_t id = run.new_file_id();
  files.insert({{"data_file_id", id},
                {"begin_snapshot", run.snapshot()},
                {"table_id", table_id},
                {"file_order", previous ? previous->number("file_order") + 1 : 0},
                {"path", file.path.substr(table.folder().size())},
                {"path_is_relative", true},
                {"file_format", "parquet"},
                {"record_count", file.rows()},
                {"file_size_bytes", file.bytes},
                {"row_id_start", file.ids.first()},
                {"checksum_crc32", file.crc32},
                {"generation", generation},
                {"row_id_runs", format_runs(file.ids)},
                {"memory_bytes", file.memory_bytes},
                {"is_moved", is_moved},
                {"source_schema",
                 file.outside_schema.transform([](OutsideSchema s) { return s.fingerprint; })},
                {"source_columns",
                 file.outside_schema.transform([](OutsideSchema s) { return s.columns; })}});
  add_partition_values(table_id, id, file.partition);
  const ColumnIds columns = column_ids(table_id);
  add_file_stats(id, columns, file.columns);
  if (is_moved) {
    count_file_bytes(table_id, file.bytes);
  } else {
    extend_table_stats(table_id, columns, file.ids, file.bytes, file.columns);
  }
  refresh_default_storage(run);
}

void add_batch(SnapshotRun& run, int64_t table_id, int64_t generation, const RowIds& ids,
               const RowPack& rows, const FileColumns& columns) {
  // A row for each run, so that one probe finds the batch of an id.
  CatalogTable batches("tarn_inlined_batch");
  for (int64_t position = 0; const Run& each : ids.runs()) {
    batches.insert({{"begin_snapshot", run.snapshot()},
                    {"table_id", table_id},
                    {"generation", generation},
                    {"row_id_start", each.first},
                    {"record_count", each.count},
                    {"tuples", rows.serialize({position, each.count})}});
    position += each.count;
  }
  extend_table_stats(table_id, column_ids(table_id), ids, 0, columns);
}

}  // namespace tarn::catalog
