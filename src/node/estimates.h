// What the catalog server's ANALYZE has found, for a node's planner.
//
// It comes with each listing and is never stored, so pg_stats on the node has nothing to leak.
#pragma once

#include "pg/server.h"

namespace tarn::node {

// As in pg_statistic. Without them a join of large tables seems to multiply its rows.
struct ColumnEstimate {
  float null_share = 0;
  float distinct = 0;

  void fields(this auto& self, auto& wire) { wire(self.null_share, self.distinct); }
};

// By attribute number less one.
using ColumnEstimates = std::vector<std::optional<ColumnEstimate>>;

[[nodiscard]] ColumnEstimates analyzed_columns(Relation table);

// For as long as somebody else keeps them.
void offer_to_planner(Oid remote_table, std::weak_ptr<const ColumnEstimates> estimates);

}  // namespace tarn::node
