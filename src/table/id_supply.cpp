#include "table/id_supply.h"

#include "catalog/claims.h"
#include "table/generation.h"
#include "table/locks.h"

namespace tarn {
namespace {
constexpr int64_t kLargestReservation = int64_t{1} << 20U;
}

Run IdSupply::reserve(Relation relation, int64_t count) {
  if (!relation->rd_rel->relhasindex || RelationUsesLocalBuffers(relation)) {
    return reserve_row_ids(relation, count);
  }
  const ReservationLock between_reserving_and_claiming(relation, ShareLock);
  const Run reserved = reserve_row_ids(relation, count);
  claims_.push_back(
      {catalog::add_claim(ensure_generation(relation).id, reserved), GetCurrentSubTransactionId()});
  return reserved;
}

Run IdSupply::take(Relation relation, int64_t count) {
  // Returned ids would be claimed twice.
  if (!has_claims()) return_unused(relation);
  spare_ = {};
  const Run reserved = reserve(relation, count);
  if (reserved.count < count) std::ignore = reserve(relation, 1);  // fails: the ids are used up
  return reserved;
}

RowId IdSupply::next(Relation relation) {
  // Under its parent's claim, a subtransaction that aborted would still keep others waiting.
  if (has_claims() && claims_.back().subtransaction < GetCurrentSubTransactionId()) {
    spare_ = {};
    next_size_ = 1;
  }
  if (spare_.count == 0) {
    spare_ = reserve(relation, next_size_);
    next_size_ = std::min(next_size_ * 2, kLargestReservation);
  }
  --spare_.count;
  return spare_.first++;
}

void IdSupply::return_unused(Relation relation) {
  return_row_ids(relation, std::exchange(spare_, {}));
}

void IdSupply::remove_claims() {
  for (const OwnClaim& claim : std::exchange(claims_, {})) catalog::remove_claim(claim.location);
}

void IdSupply::roll_back(SubTransactionId subtransaction) noexcept {
  // Their claim may be gone, or the table's file be back to one that has not handed them out.
  spare_ = {};
  next_size_ = 1;
  while (!claims_.empty() && claims_.back().subtransaction >= subtransaction) claims_.pop_back();
}

OpenIds find_open_ids(Relation relation, int64_t generation) {
  const ReservationLock no_new_reservations(relation, ExclusiveLock);
  OpenIds open;
  // Claims first: only their owners can lower the mark, by returning ids.
  for (const catalog::Claim& claim : catalog::list_claims(generation)) {
    open.claimed.add(RowIds(claim.ids));
  }
  open.unreserved = ensure_generation(relation).next_row_id;
  return open;
}

}  // namespace tarn
