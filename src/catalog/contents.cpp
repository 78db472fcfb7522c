#include "catalog/contents.h"

#include "base/text.h"
#include "catalog/deletes.h"
#include "catalog/storages.h"
#include "pg/memory.h"

namespace tarn::catalog {
namespace {

Lookup live_files(int64_t generation) { return {"pga_data_file_live", {generation}}; }
Lookup live_batches(int64_t generation) { return {"tarn_inlined_batch_live", {generation}}; }
Lookup live_generation_of(int64_t table_id) { return {"tarn_generation_live", {table_id}}; }

std::string file_name(const std::string& path) { return path.substr(path.rfind('/') + 1); }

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
    auto file = std::make_shared<const DataFile>(
        path, row.number("file_size_bytes"), static_cast<uint32_t>(row.number("checksum_crc32")),
        read_runs(row), read_file_stats(row.number("data_file_id"), snapshot));
    if (columns_ > kMostColumns) *this = {};
    columns_ += file->columns.size() + 1;
    return files_[std::move(path)] = std::move(file);
  }

 private:
  static constexpr size_t kMostColumns = 100'000;  // about 25 MB

  std::unordered_map<std::string, std::shared_ptr<const DataFile>> files_;
  size_t columns_ = 0;
};

}  // namespace

bool is_generation_visible(int64_t generation, Snapshot snapshot) {
  const CatalogTable generations("tarn_generation", snapshot);
  return generations.last({"tarn_generation_pkey", {generation}}).has_value();
}

std::vector<std::shared_ptr<const DataFile>> list_files(const TableEntry& table, int64_t generation,
                                                        Snapshot snapshot) {
  static FileCache cache;
  const std::string folder = storage_folder() + table.path;
  std::vector<std::shared_ptr<const DataFile>> files;
  CatalogTable("pga_data_file", snapshot).scan(live_files(generation), [&](const Row& row) {
    files.push_back(cache.describe(folder, row, snapshot));
  });
  return files;
}

std::vector<InlinedBatch> list_batches(int64_t generation, Snapshot snapshot) {
  std::vector<InlinedBatch> batches;
  CatalogTable("tarn_inlined_batch", snapshot).scan(live_batches(generation), [&](const Row& row) {
    batches.push_back(read_batch(row));
  });
  return batches;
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
  return RowPack(CatalogTable("tarn_inlined_batch").at(location).text("tuples"));
}

bool is_file_listed(const std::string& path, Snapshot snapshot) {
  const CatalogTable files("pga_data_file", snapshot);
  return files.last({"pga_data_file_path_key", {file_name(path)}}).has_value();
}

std::optional<int64_t> live_generation(int64_t table_id) {
  const CatalogTable generations("tarn_generation");
  return generations.last(live_generation_of(table_id)).transform([](const Row& row) {
    return row.number("generation");
  });
}

void begin_generation(SnapshotRun& run, int64_t table_id, int64_t generation) {
  CatalogTable("tarn_generation")
      .insert(
          {{"generation", generation}, {"table_id", table_id}, {"begin_snapshot", run.snapshot()}});
}

void end_generation(SnapshotRun& run, int64_t table_id) {
  CatalogTable generations("tarn_generation");
  const auto live = generations.last(live_generation_of(table_id));
  if (!live) return;
  const Cells ended{{"end_snapshot", run.snapshot()}};
  const int64_t generation = live->number("generation");
  generations.update(*live, ended);

  CatalogTable files("pga_data_file");
  for (const Row& file : files.all(live_files(generation))) {
    files.update(file, ended);
    run.count_ended_file();
  }
  CatalogTable batches("tarn_inlined_batch");
  for (const Row& batch : batches.all(live_batches(generation))) batches.update(batch, ended);
  end_deletes(run, generation);
  clear_table_stats(table_id);
}

void add_file(SnapshotRun& run, int64_t table_id, int64_t generation, const DataFile& file) {
  CatalogTable files("pga_data_file");
  const auto previous = files.last({"pga_data_file_order", {table_id}});
  const int64_t id = run.new_file_id();
  files.insert({{"data_file_id", id},
                {"begin_snapshot", run.snapshot()},
                {"table_id", table_id},
                {"file_order", previous ? previous->number("file_order") + 1 : 0},
                {"path", file_name(file.path)},
                {"path_is_relative", true},
                {"file_format", "parquet"},
                {"record_count", file.rows()},
                {"file_size_bytes", file.bytes},
                {"row_id_start", file.ids.first()},
                {"checksum_crc32", file.crc32},
                {"generation", generation},
                {"row_id_runs", format_runs(file.ids)}});
  const ColumnIds columns = column_ids(table_id);
  add_file_stats(id, columns, file.columns);
  extend_table_stats(table_id, columns, file.ids, file.bytes, file.columns);
  refresh_default_storage(run);
  run.record("inserted_into_table", table_id);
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
  run.record("inserted_into_table", table_id);
}

}  // namespace tarn::catalog
