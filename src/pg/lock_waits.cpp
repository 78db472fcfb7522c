#include "pg/lock_waits.h"

#include "pg/memory.h"

namespace tarn::pg {

// LockHasWaiters crashes on a weak lock, which the server keeps outside its lock table.
bool is_awaited(const LOCKTAG& tag, LOCKMODE held) {
  const Arena scratch;
  const auto in_scratch = scratch.reuse();
  const LockData* all = call(GetLockStatusData);
  return std::ranges::any_of(
      std::span(all->locks, all->nelements), [&](const LockInstanceData& lock) {
        return lock.waitLockMode != NoLock && memcmp(&lock.locktag, &tag, sizeof tag) == 0 &&
               DoLockModesConflict(lock.waitLockMode, held);
      });
}

bool is_awaited(Relation relation, LOCKMODE held) {
  LOCKTAG tag;
  SET_LOCKTAG_RELATION(tag, MyDatabaseId, relation->rd_id);
  return is_awaited(tag, held);
}

}  // namespace tarn::pg
