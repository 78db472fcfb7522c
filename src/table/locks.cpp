#include "table/locks.h"

namespace tarn {
namespace {

enum Subject : uint16 { kRows = 1, kReservations };

LOCKTAG tag_of(Relation relation, Subject subject) {
  LOCKTAG tag;
  SET_LOCKTAG_OBJECT(tag, MyDatabaseId, RelationRelationId, relation->rd_id, subject);
  return tag;
}

}  // namespace

bool lock_rows(Relation relation, LockTupleMode mode, LockWaitPolicy policy) {
  // By LockTupleMode. These conflict with each other just as the row locks do.
  constexpr std::array kModes{AccessShareLock, RowShareLock, ExclusiveLock, AccessExclusiveLock};
  const LOCKTAG tag = tag_of(relation, kRows);
  pg::call(GetCurrentTransactionId);  // as a heap row's lock does
  if (pg::call(LockAcquire, &tag, kModes[mode], false, policy != LockWaitBlock) !=
      LOCKACQUIRE_NOT_AVAIL) {
    return true;
  }
  if (policy == LockWaitSkip) return false;
  throw Error(sqlstate::kLockNotAvailable, fmt("could not obtain lock on row in relation \"{}\"",
                                               RelationGetRelationName(relation)));
}

void await_deleters(Relation relation) {
  const LOCKTAG tag = tag_of(relation, kRows);
  pg::call([&] {
    LockAcquire(&tag, AccessShareLock, false, false);
    LockRelease(&tag, AccessShareLock, false);
  });
}

ReservationLock::ReservationLock(Relation relation, LOCKMODE mode)
    : tag_(tag_of(relation, kReservations)), mode_(mode) {
  pg::call(LockAcquire, &tag_, mode_, false, false);
}

ReservationLock::~ReservationLock() {
  pg::release([&] { LockRelease(&tag_, mode_, false); });
}

}  // namespace tarn
