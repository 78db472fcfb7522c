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
};

struct Rewrite {
  Relation relation;
  std::vector<Piece> pieces;
  WriteOptions options;
  // Hands out the same ids in the new order of the rows, so that each file has few runs. Only for
  // rows that nothing refers to.
  bool may_renumber = false;
  std::function<void()> after_each_row;
};

// Writes the visible rows to new files in the table's storage, each with one value of its Hive
// keys.
[[nodiscard]] FileWriters rewrite_rows(Rewrite rewrite);

}  // namespace tarn
