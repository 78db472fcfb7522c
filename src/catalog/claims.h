// Claims: the row ids that running transactions have reserved in tables with indexes.
//
// Another backend can meet such an id in an index but cannot read its row. A claim is a heap row
// that its transaction removes again before it commits, so a dirty read of it tells whom to wait
// for.
#pragma once

#include "catalog/catalog_table.h"
#include "model/row_ids.h"

namespace tarn::catalog {

struct Claim {
  Run ids;
  TransactionId transaction;  // invalid for this transaction's own
};

[[nodiscard]] ItemPointerData add_claim(int64_t generation, Run ids);
void remove_claim(ItemPointerData location);

// The other running transaction that holds the id, if there is one.
[[nodiscard]] TransactionId find_claimant(int64_t generation, RowId id);

[[nodiscard]] std::vector<Claim> list_claims(int64_t generation);

}  // namespace tarn::catalog
