// Tells the FROM items that the engine reads from those that PostgreSQL must supply.
#pragma once

#include "pg/server.h"

namespace tarn::translate {

// The tables that hold a relation's rows: itself, or its partitions and children too.
[[nodiscard]] std::vector<Oid> leaves_of(const RangeTblEntry& entry);

[[nodiscard]] bool has_lake_leaf(const RangeTblEntry& entry);

// Of a query or expression, at any depth.
[[nodiscard]] bool reads_lake_table(const void* node);

// At any depth. Such a query can return other rows each time that it runs.
[[nodiscard]] bool has_limit(const void* node);

// Whether a query or expression uses no column, aggregate or WITH query from outside itself.
[[nodiscard]] bool is_self_contained(const void* node);

}  // namespace tarn::translate
