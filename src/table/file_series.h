// Writes rows that already have their ids to files, in bounded memory.
#pragma once

#include "convert/row_encoder.h"
#include "table/file_writer.h"
#include "table/piece.h"

namespace tarn {

using FileWriters = std::vector<std::shared_ptr<FileWriter>>;

class FileSeries {
 public:
  using Reserve = std::function<new_files::Destination(const PartitionValues&)>;

  FileSeries(TupleDesc descriptor, Reserve reserve, WriteOptions options = {});

  // Lets a file grow to twice the usual size before it ends.
  void allow_larger_files() { allows_larger_files_ = true; }

  // The rows that follow go to new files, with these values.
  void begin_partition(PartitionValues values);
  // Ids must rise within a partition.
  void add(RowId id, const Datum* values, const bool* nulls);
  // Every writer has finished.
  [[nodiscard]] FileWriters finish();

 private:
  void cut();

  RowEncoder encoder_;
  Reserve reserve_;
  WriteOptions options_;
  std::shared_ptr<Batch> rows_;
  DataFile next_;
  FileWriters writers_;
  bool allows_larger_files_ = false;
};

struct Rewrite {
  Relation relation;
  std::vector<Piece> pieces;
  WriteOptions options;
  // These ids are handed out in the new order of the rows, which is then also that of the sort key,
  // and each file has few runs. Only for rows that nothing else refers to.
  std::optional<RowIds> new_ids;
  std::function<void(RowId, const TupleTableSlot*)> on_new_id;
  // Only these rows, which are meant for one file.
  const RowIds* one_file = nullptr;
  std::function<void()> after_each_row;
};

// Writes the visible rows to new files in the table's storage, each with one value of its Hive
// keys.
[[nodiscard]] FileWriters rewrite_rows(Rewrite rewrite);

}  // namespace tarn
