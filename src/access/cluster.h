// CLUSTER without an index, which sorts a lake table by its sort key.
#pragma once

#include "pg/server.h"

namespace tarn::access {

// Runs a statement that is such a CLUSTER. False for any other.
[[nodiscard]] bool cluster_by_sort_key(Node* statement);

// Whether the copy that PostgreSQL asks of this table is for that.
[[nodiscard]] bool is_being_sorted(Relation table);

}  // namespace tarn::access
