#include "table/file_series.h"

#include "pg/settings.h"
#include "table/generation.h"
#include "table/partition_sort.h"
#include "table/table_scan.h"

namespace tarn {

FileSeries::FileSeries(TupleDesc descriptor, Reserve reserve, WriteOptions options)
    : encoder_(attributes_of(descriptor)),
      reserve_(std::move(reserve)),
      options_(std::move(options)) {}

void FileSeries::begin_partition(PartitionValues values) {
  cut();
  next_.partition = std::move(values);
}

void FileSeries::add(RowId id, const Datum* values, const bool* nulls) {
  pg::check_for_interrupts();
  if (!rows_) rows_ = encoder_.new_batch();
  encoder_.append(*rows_, values, nulls);
  next_.ids.append({id, 1});
  const size_t most = settings::write_buffer_bytes() * (allows_larger_files_ ? 2 : 1);
  if (rows_->memory() > most || (!allows_larger_files_ && is_full(*rows_, options_))) cut();
}

void FileSeries::cut() {
  if (!rows_) return;
  if (!writers_.empty()) writers_.back()->finish();
  writers_.push_back(
      std::make_shared<FileWriter>(std::move(rows_), next_, reserve_(next_.partition), options_));
  next_.ids = {};
}

FileWriters FileSeries::finish() {
  cut();
  if (!writers_.empty()) writers_.back()->finish();
  return std::move(writers_);
}

FileWriters rewrite_rows(Rewrite rewrite) {
  const Oid table = owner_of(rewrite.relation);
  TupleDesc descriptor = rewrite.relation->rd_att;
  const catalog::Placement placement = catalog::placement_of(table);
  const std::vector<int>& keys = placement.partition_keys;
  const std::vector<int> sort_key = rewrite.new_ids ? placement.sort_key : std::vector<int>();
  const auto reserve = [&](const PartitionValues& values) {
    return new_files::reserve(table, hive_folders(descriptor, keys, values));
  };
  FileSeries files(descriptor, reserve, rewrite.options);
  if (rewrite.one_file != nullptr) files.allow_larger_files();
  std::optional<PartitionSort> sort;
  if (!keys.empty() || !sort_key.empty()) sort.emplace(descriptor, keys, sort_key);

  const pg::VirtualSlot row(descriptor);
  const RowIds all({0, INT64_MAX});
  TableScan scan(table, std::move(rewrite.pieces));
  for (const Run& run : (rewrite.one_file != nullptr ? rewrite.one_file : &all)->runs()) {
    for (scan.restart(run); scan.advance(true);) {
      scan.read(row.get());
      if (sort) {
        sort->add(scan.id(), row.get());
      } else {
        files.add(scan.id(), row->tts_values, row->tts_isnull);
      }
      if (rewrite.after_each_row) rewrite.after_each_row();
    }
  }
  if (!sort) return files.finish();
  int64_t position = 0;
  sort->drain([&](PartitionValues values) { files.begin_partition(std::move(values)); },
              [&](RowId id, const TupleTableSlot* sorted) {
                if (rewrite.new_ids) id = rewrite.new_ids->at(position++);
                files.add(id, sorted->tts_values, sorted->tts_isnull);
                if (rewrite.on_new_id) rewrite.on_new_id(id, sorted);
              });
  return files.finish();
}

}  // namespace tarn
