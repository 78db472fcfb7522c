#include "catalog/claims.h"

namespace tarn::catalog {
namespace {

constexpr const char* kClaimTable = "tarn_claim";
constexpr const char* kClaimIndex = "tarn_claim_ids";

// A dirty snapshot reports the running transaction that wrote the row that it saw last.
Claim read_claim(const Row& row, const SnapshotData& dirty) {
  return {{row.number("first_row_id"), row.number("row_count")}, dirty.xmin};
}

}  // namespace

ItemPointerData add_claim(int64_t generation, Run ids) {
  return CatalogTable(kClaimTable)
      .insert({{"generation", generation}, {"first_row_id", ids.first}, {"row_count", ids.count}});
}

void remove_claim(ItemPointerData location) {
  CatalogTable claims(kClaimTable);
  claims.remove(claims.at(location));
}

TransactionId find_claimant(int64_t generation, RowId id) {
  SnapshotData dirty{.snapshot_type = SNAPSHOT_DIRTY};
  const CatalogTable claims(kClaimTable, &dirty);
  const auto row = claims.last({kClaimIndex, {generation}, id});
  if (!row) return InvalidTransactionId;
  const Claim claim = read_claim(*row, dirty);
  return claim.ids.contains(id) ? claim.transaction : InvalidTransactionId;
}

std::vector<Claim> list_claims(int64_t generation) {
  SnapshotData dirty{.snapshot_type = SNAPSHOT_DIRTY};
  std::vector<Claim> claims;
  CatalogTable(kClaimTable, &dirty).scan({kClaimIndex, {generation}}, [&](const Row& row) {
    claims.push_back(read_claim(row, dirty));
  });
  return claims;
}

}  // namespace tarn::catalog
