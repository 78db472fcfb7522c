// Tarn's own locks on a table. They use object tags, which relations otherwise never have.
#pragma once

#include "pg/guard.h"

namespace tarn {

// Rows have no header to hold a lock, so a row lock is a lock on all rows of the table, held to the
// end of the transaction. Returns false if the policy is to skip and the lock is taken.
bool lock_rows(Relation relation, LockTupleMode mode, LockWaitPolicy policy = LockWaitBlock);

// Waits for any other transaction that has deleted rows or changed their keys.
void await_deleters(Relation relation);

// Held to the end of the transaction by whoever ends a table's files: compaction and expiry.
// Without `wait`, false if another has it.
bool lock_for_maintenance(Relation relation, bool wait);
// Whether somebody waits for that lock, or for the table's own.
[[nodiscard]] bool is_in_the_way(Relation relation);

// Readers of a table's past keep it from being removed, to the end of their transaction.
void lock_history_for_reading(int64_t table_id);
[[nodiscard]] bool try_lock_history_for_removal(int64_t table_id);

// Throws under tarn.as_of.
void require_the_present(Relation relation);

// Keeps VACUUM from seeing a range of row ids that is reserved but not yet claimed.
class ReservationLock {
 public:
  ReservationLock(Relation relation, LOCKMODE mode);
  ~ReservationLock();
  ReservationLock(const ReservationLock&) = delete;
  ReservationLock& operator=(const ReservationLock&) = delete;

 private:
  LOCKTAG tag_;
  LOCKMODE mode_;
};

}  // namespace tarn
