// Finds rows by id under one snapshot, for indexes, triggers and changes.
#pragma once

#include "catalog/deletes.h"
#include "table/view.h"

namespace tarn {

class RowFinder {
 public:
  // SnapshotAny also finds deleted rows. For the others see View.
  RowFinder(Relation relation, Snapshot snapshot);

  enum class Status : uint8_t {
    Visible,
    Deleted,
    Dead,     // deleted, and no snapshot can see it any more
    Unknown,  // its insert is not visible: aborted, uncommitted or too late
  };

  // Reads no file, so it can be called under an index page's lock.
  [[nodiscard]] Status find(RowId id);

  // The row that was last found visible. The slot gets its own copy.
  void read(TupleTableSlot* slot);

  // The transaction that deleted the row that was last found dead.
  [[nodiscard]] TransactionId deleter() const { return deleter_; }

  // Another running transaction that may be about to publish an unknown row.
  [[nodiscard]] TransactionId claimant(RowId id) const;

 private:
  [[nodiscard]] bool locate_committed(RowId id);
  [[nodiscard]] bool locate_among_known(RowId id);
  [[nodiscard]] bool locate_among_ended(RowId id);

  Relation relation_;
  View view_;
  bool ignores_deletes_;
  std::optional<IdSet> hidden_;
  std::optional<catalog::DeleteLookup> deletes_;
  std::shared_ptr<struct KnownPieces> known_;
  RowId id_ = 0;
  const Piece* piece_ = nullptr;  // null for a row of the overlay
  TransactionId deleter_ = InvalidTransactionId;
};

// Spares an UPDATE the look-up of the row that its scan has just read in full.
class LatestRow {
 public:
  explicit LatestRow(TupleTableSlot* slot) : slot_(slot) { all.push_back(slot); }
  ~LatestRow() { std::erase(all, slot_); }
  LatestRow(const LatestRow&) = delete;
  LatestRow& operator=(const LatestRow&) = delete;

  // False if no scan has that row.
  static bool copy(Relation relation, RowId id, TupleTableSlot* into);

 private:
  static inline std::vector<TupleTableSlot*> all;
  TupleTableSlot* slot_;
};

// Any version of a row, deleted or not. False if there is none.
bool fetch_any(Relation relation, RowId id, TupleTableSlot* slot);

// When a transaction or subtransaction ends.
void forget_known_pieces() noexcept;

}  // namespace tarn
