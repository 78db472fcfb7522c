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
  if (is_full(*rows_, options_) || rows_->memory() > settings::write_buffer_bytes()) cut();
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
  const std::vector<int> keys = catalog::placement_of(table).partition_keys;
  const auto reserve = [&](const PartitionValues& values) {
    return new_files::reserve(table, hive_folders(descriptor, keys, values));
  };
  FileSeries files(descriptor, reserve, rewrite.options);
  std::optional<PartitionSort> sort;
  if (!keys.empty()) sort.emplace(descriptor, keys);

  const pg::VirtualSlot row(descriptor);
  RowIds ids;
  for (TableScan scan(table, std::move(rewrite.pieces)); scan.advance(true);) {
    scan.read(row.get());
    if (sort) {
      sort->add(scan.id(), row.get());
    } else {
      files.add(scan.id(), row->tts_values, row->tts_isnull);
    }
    if (rewrite.may_renumber) ids.append({scan.id(), 1});
    if (rewrite.after_each_row) rewrite.after_each_row();
  }
  if (!sort) return files.finish();
  int64_t position = 0;
  sort->drain([&](PartitionValues values) { files.begin_partition(std::move(values)); },
              [&](RowId id, const TupleTableSlot* sorted) {
                files.add(rewrite.may_renumber ? ids.at(position++) : id, sorted->tts_values,
                          sorted->tts_isnull);
              });
  return files.finish();
}

}  // namespace tarn
