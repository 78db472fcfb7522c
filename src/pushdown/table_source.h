// All rows of one table in a pushed query, for the engine: files as they are, and inlined rows and
// those that PostgreSQL supplies as vectors.
#pragma once

#include "engine/spool.h"
#include "history/scan_point.h"
#include "model/condition.h"
#include "pg/relation.h"
#include "table/file_projection.h"
#include "table/file_read.h"

namespace tarn::pushdown {

struct ChosenFiles {
  std::string sql;  // of the whole table, with columns c<attribute number>
  int64_t read = 0;
  int64_t pruned = 0;
};

class TableSource {
 public:
  // `columns` are attribute numbers of `entry`.
  TableSource(const RangeTblEntry* entry, const std::vector<int>& columns);

  // Until choose() has returned, the current memory context must not be reset.

  // The table itself, or one of its partitions or children.
  void add_lake_table(Oid leaf, Snapshot snapshot, const history::ScanPoint& point);

  // Runs a plan that returns the columns.
  void add_input(PlanState* input);

  [[nodiscard]] ColumnStats stats(int column);

  // Throws a Refusal if a value that the query would read is irregular.
  [[nodiscard]] ChosenFiles choose(const Condition& pruning);

  // Throws if a chosen file is missing or damaged.
  void check_files() const;

 private:
  struct Leaf {
    TupleDesc descriptor;       // a copy, in the memory of the translation
    std::vector<Field> fields;  // the leaf's ids, under the names of the query's columns
    std::vector<Piece> files;

    [[nodiscard]] ColumnStats stats(const Piece& piece, size_t place) const {
      return stats_in_file(*piece.file(), descriptor, fields[place].id);
    }
  };

  [[nodiscard]] size_t place_of(int column) const;
  void add_pack(const Piece& piece, TupleDesc descriptor, const RowEncoder& encoder);
  void append(const RowEncoder& encoder, const Datum* values, const bool* nulls);
  void hand_over_rows();

  const RangeTblEntry* entry_;
  Attributes columns_;
  std::vector<Leaf> leaves_;
  std::shared_ptr<Batch> rows_;  // not yet handed over
  std::vector<ColumnStats> row_stats_;
  std::optional<engine::Spool> spool_;
  std::deque<FileRead> reads_;
};

}  // namespace tarn::pushdown
