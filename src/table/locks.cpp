#include "table/locks.h"

#include "pg/lock_waits.h"
#include "pg/settings.h"

namespace tarn {
namespace {

enum Subject : uint16 { kRows = 1, kReservations, kMaintenance, kHistory };

// By the table's id, which outlasts its OID.
LOCKTAG history_tag(int64_t table_id) {
  LOCKTAG tag;
  SET_LOCKTAG_OBJECT(tag, MyDatabaseId, RelationRelationId, static_cast<Oid>(table_id), kHistory);
  return tag;
}

bool acquire(const LOCKTAG& tag, LOCKMODE mode, bool wait) {
  return pg::call(LockAcquire, &tag, mode, false, !wait) != LOCKACQUIRE_NOT_AVAIL;
}

LOCKTAG tag_of(Relation relation, Subject subject) {
  LOCKTAG tag;
  SET_LOCKTAG_OBJECT(tag, MyDatabaseId, RelationRelationId, relation->rd_id, subject);
  return tag;
}

}  // namespace

bool lock_rows(Relation relation, LockTupleMode mode, LockWaitPolicy policy) {
  // By LockTupleMode. These conflict with each other just as the row locks do.
  constexpr std::array kModes{AccessShareLock, RowShareLock, ExclusiveLock, AccessExclusiveLock};
  require_the_present(relation);
  pg::call(GetCurrentTransactionId);  // as a heap row's lock does
  if (acquire(tag_of(relation, kRows), kModes[mode], policy == LockWaitBlock)) return true;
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

bool lock_for_maintenance(Relation relation, bool wait) {
  return acquire(tag_of(relation, kMaintenance), ExclusiveLock, wait);
}

bool is_in_the_way(Relation relation) {
  return pg::is_awaited(tag_of(relation, kMaintenance), ExclusiveLock) ||
         pg::is_awaited(relation, AccessShareLock);
}

// A standby grants no lock on an object above RowExclusiveLock.
void lock_history_for_reading(int64_t table_id) {
  acquire(history_tag(table_id), AccessShareLock, true);
}

bool try_lock_history_for_removal(int64_t table_id) {
  const LOCKTAG tag = history_tag(table_id);
  // A cursor of this very transaction could be reading it.
  return !pg::call(LockHeldByMe, &tag, AccessShareLock, false) &&
         acquire(tag, AccessExclusiveLock, false);
}

void require_the_present(Relation relation) {
  if (!settings::as_of() || RelationUsesLocalBuffers(relation)) return;
  throw Error(sqlstate::kReadOnly,
              fmt("lake table \"{}\" is read-only while tarn.as_of is set",
                  RelationGetRelationName(relation)),
              {}, "RESET tarn.as_of returns to the present.");
}

ReservationLock::ReservationLock(Relation relation, LOCKMODE mode)
    : tag_(tag_of(relation, kReservations)), mode_(mode) {
  pg::call(LockAcquire, &tag_, mode_, false, false);
}

ReservationLock::~ReservationLock() {
  pg::release([&] { LockRelease(&tag_, mode_, false); });
}

}  // namespace tarn
