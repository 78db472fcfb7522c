// Adds to each condition on a time_bucket what it implies of the time itself, so that partitions
// and files are pruned and indexes are used.
#pragma once

#include "pg/server.h"

namespace tarn::pushdown {

void add_bounds_of_buckets(Query* statement);

// Of one condition.
[[nodiscard]] std::vector<Node*> implied_by_bucket(Node* condition);

}  // namespace tarn::pushdown
