// Tarn's own locks on a table. They use object tags, which relations otherwise never have.
#pragma once

#include "pg/guard.h"

namespace tarn {

// Rows have no header to hold a lock, so a row lock is a lock on all rows of the table, held to the
// end of the transaction. Returns false if the policy is to skip and the lock is taken.
bool lock_rows(Relation relation, LockTupleMode mode, LockWaitPolicy policy = LockWaitBlock);

// Waits for any other transaction that has deleted rows or changed their keys.
void await_deleters(Relation relation);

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
