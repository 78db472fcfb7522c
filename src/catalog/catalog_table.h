// Direct access to one of Tarn's own tables, by default in axe_catalog.
//
// SPI would check the user's privileges and, above READ COMMITTED, read the counters through a
// stale snapshot. These calls check no constraint but unique indexes.
#pragma once

#include "pg/relation.h"

namespace tarn::catalog {

// Integers also fill timestamp columns. Text goes through the input function of a column that is
// not a string.
class Cell {
 public:
  using Value = std::variant<std::nullopt_t, int64_t, std::string>;

  Cell(const char* name, std::nullopt_t /*null*/) : column(name), value(std::nullopt) {}
  Cell(const char* name, int64_t number) : column(name), value(number) {}
  Cell(const char* name, std::string text) : column(name), value(std::move(text)) {}
  template <typename T>
  Cell(const char* name, const std::optional<T>& maybe)
      : Cell(maybe ? Cell(name, *maybe) : Cell(name, std::nullopt)) {}

  const char* column;
  Value value;
};

using Cells = std::vector<Cell>;

// Valid while its table is open.
class Row {
 public:
  Row(TupleDesc descriptor, HeapTuple tuple) : descriptor_(descriptor), tuple_(tuple) {}

  [[nodiscard]] bool is_null(const char* column) const { return !datum(column); }
  [[nodiscard]] int64_t number(const char* column) const;
  [[nodiscard]] bool flag(const char* column) const;  // false for NULL
  [[nodiscard]] std::string text(const char* column) const;
  [[nodiscard]] std::optional<std::string> optional_text(const char* column) const;
  [[nodiscard]] std::span<const int64_t> numbers(const char* column) const;
  [[nodiscard]] bool has(const Cells& cells) const;  // of string, bigint and boolean columns
  // The transaction that wrote this version.
  [[nodiscard]] TransactionId writer() const { return HeapTupleHeaderGetXmin(tuple_->t_data); }
  [[nodiscard]] HeapTuple tuple() const { return tuple_; }

 private:
  [[nodiscard]] std::optional<Datum> datum(const char* column) const;
  [[nodiscard]] Datum required(const char* column) const;

  TupleDesc descriptor_;
  HeapTuple tuple_;
};

// When a file, batch or delete record held.
struct Span {
  static constexpr int64_t kLive = INT64_MAX;

  int64_t begin = 0;
  int64_t end = kLive;

  [[nodiscard]] static Span of(const Row& row) {
    return {row.number("begin_snapshot"),
            row.is_null("end_snapshot") ? kLive : row.number("end_snapshot")};
  }
  [[nodiscard]] bool contains(int64_t snapshot) const {
    return begin <= snapshot && snapshot < end;
  }
};

// Values for the leading columns of an index. A partial index leaves out the rows that it lacks.
struct Lookup {
  const char* index;
  std::vector<Cell::Value> keys;
  std::optional<int64_t> at_most;  // these two for the column after those
  std::optional<int64_t> at_least;
};

class CatalogTable {
 public:
  // Reads see the newest rows and take no predicate locks. They are exact only for rows that nobody
  // else can be changing: under the commit lock, or rows that are never updated.
  explicit CatalogTable(const char* name) : CatalogTable(name, SnapshotSelf) {}
  CatalogTable(const char* name, Snapshot snapshot);
  CatalogTable(const char* schema, const char* name);
  ~CatalogTable();
  CatalogTable(const CatalogTable&) = delete;
  CatalogTable& operator=(const CatalogTable&) = delete;

  [[nodiscard]] Relation relation() const { return relation_.get(); }

  // In index order. The row is valid only during the call, which must not change the table.
  void scan(const Lookup& lookup, const std::function<void(const Row&)>& visit) const;

  // The same, for as long as `visit` returns true.
  void scan(const Lookup& lookup, ScanDirection direction,
            const std::function<bool(const Row&)>& visit) const;
  // These copy rows into the current memory context.
  [[nodiscard]] std::vector<Row> all(const Lookup& lookup) const;
  [[nodiscard]] std::optional<Row> last(const Lookup& lookup) const;
  [[nodiscard]] Row one(const Lookup& lookup) const;
  [[nodiscard]] Row at(ItemPointerData location) const;

  ItemPointerData insert(const Cells& cells);
  void insert_changed(const Row& original, const Cells& changes);
  void update(const Row& row, const Cells& changes);
  void remove(const Row& row);
  void remove_all(const Lookup& lookup);

 private:
  [[nodiscard]] Row copy(const Row& row) const;
  TupleTableSlot* fill(const Row* original, const Cells& cells);
  ItemPointerData store_new(TupleTableSlot* slot);

  pg::OpenRelation relation_;
  Snapshot snapshot_;
  EState* executor_ = nullptr;  // these three from the first write on
  ResultRelInfo* target_ = nullptr;
  TupleTableSlot* slot_ = nullptr;
};

// False also while the extension is being dropped.
[[nodiscard]] bool is_installed();

}  // namespace tarn::catalog
