// All rows of one table in a pushed query, for the engine: files as they are, and inlined rows and
// those that PostgreSQL supplies as vectors.
#pragma once

#include "engine/spool.h"
#include "history/scan_point.h"
#include "model/condition.h"
#include "pg/relation.h"
#include "pushdown/file_counts.h"
#include "table/file_projection.h"
#include "table/file_read.h"

namespace tarn::pushdown {

struct CachedFile {
  const Piece* piece;
  std::shared_ptr<const cache::OpenBundle> bundle;
  std::span<const Field> fields;  // in the order of the source's columns; the file has them all
};

struct RowsAtHand {
  std::vector<CachedFile> files;
  std::shared_ptr<const Batch> batch;  // all other rows, if there are any
};

// Exactly what some files hold.
struct Summary {
  int64_t rows = 0;
  std::map<int, ColumnStats> columns;
};

class TableSource {
 public:
  // `columns` are attribute numbers of `entry`.
  TableSource(const RangeTblEntry* entry, const std::vector<int>& columns);

  // Until the query has started, the current memory context must not be reset.

  // The table itself, or one of its partitions or children.
  void add_lake_table(Oid leaf, Snapshot snapshot, const history::ScanPoint& point);

  // Runs a plan that returns the columns.
  void add_input(PlanState* input);

  [[nodiscard]] ColumnStats stats(int column);

  [[nodiscard]] std::vector<ColumnStats> stats_by_file(int column, const Condition& pruning) const;
  [[nodiscard]] auto column_numbers() const {
    return columns_ | std::views::transform([](const Attribute& each) { return each.field.id; });
  }
  [[nodiscard]] size_t place_of(int column) const;
  [[nodiscard]] Type type_of(int column) const { return columns_[place_of(column)].field.type; }

  // Of the files whose statistics give the columns' counts exactly, and their bounds where those
  // are needed. choose() then leaves these files out; stats() still covers them.
  [[nodiscard]] Summary take_summary(const std::map<int, bool>& needs_bounds);

  // Chooses the files to read. Throws a Refusal if a value that the query would read is irregular.
  [[nodiscard]] FileCounts choose(const Condition& pruning, bool may_use_cache);

  // The chosen rows as a FROM item with columns c<attribute number>. Valid until the next choice.
  [[nodiscard]] std::string sql();

  // Nothing if some of them can be had only by a scan in the engine, or there are more files.
  [[nodiscard]] std::optional<RowsAtHand> rows_at_hand(size_t most_files) const;

  // Throws if a chosen file is missing or damaged.
  void check_files() const;

 private:
  struct Leaf {
    Oid table;
    TupleDesc descriptor;       // a copy, in the memory of the translation
    std::vector<Field> fields;  // the leaf's ids, under the names of the query's columns
    Contents contents;          // only files
    std::optional<Contents> unsummarized;
    std::vector<Piece> chosen;

    [[nodiscard]] const Contents& to_read() const {
      return unsummarized ? *unsummarized : contents;
    }
  };

  // Files that one FROM item reads.
  struct Group {
    const Leaf* leaf;
    std::shared_ptr<const cache::OpenBundle> bundle;
    std::vector<const Piece*> pieces;
  };

  [[nodiscard]] int number_in(const Leaf& leaf, int column) const {
    return leaf.fields[place_of(column)].id;
  }
  [[nodiscard]] std::vector<Piece> matching(const Leaf& leaf, const Condition& pruning) const;
  void add_to_groups(const Leaf& leaf, bool may_use_cache);
  void add_pack(const Piece& piece, TupleDesc descriptor, const RowEncoder& encoder);
  void append(const RowEncoder& encoder, const Datum* values, const bool* nulls);
  void close_batch();
  void hand_over_batch();

  const RangeTblEntry* entry_;
  Attributes columns_;
  std::vector<Leaf> leaves_;
  std::vector<Group> groups_;
  std::shared_ptr<Batch> rows_;          // still growing
  std::shared_ptr<const Batch> closed_;  // in row_stats_, but not yet in the spool
  std::vector<ColumnStats> row_stats_;
  std::optional<engine::Spool> spool_;
  std::deque<FileRead> reads_;
  int64_t summarized_files_ = 0;
};

}  // namespace tarn::pushdown
