// Hands out one transaction's row ids in one generation.
#pragma once

#include "pg/server.h"

#include "model/id_set.h"

namespace tarn {

// Ranges start at one id and double, so a small commit wastes few and a load reserves seldom. In a
// table with indexes each range is claimed.
class IdSupply {
 public:
  [[nodiscard]] RowId next(Relation relation);
  // Consecutive ids, above all that it has handed out.
  [[nodiscard]] Run take(Relation relation, int64_t count);
  [[nodiscard]] bool has_claims() const { return !claims_.empty(); }

  // Both before commit.
  void return_unused(Relation relation);
  void remove_claims();

  void roll_back(SubTransactionId subtransaction) noexcept;

 private:
  struct OwnClaim {
    ItemPointerData location;
    SubTransactionId subtransaction;
  };

  [[nodiscard]] Run reserve(Relation relation, int64_t count);

  Run spare_;
  int64_t next_size_ = 1;
  std::vector<OwnClaim> claims_;
};

// The ids that can still be given to rows: those that are claimed, and all from `unreserved` on.
struct OpenIds {
  IdSet claimed;
  RowId unreserved;
};

[[nodiscard]] OpenIds find_open_ids(Relation relation, int64_t generation);

}  // namespace tarn
