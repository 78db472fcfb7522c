// Tells the FROM items that the engine reads from those that PostgreSQL must supply.
#pragma once

#include "pg/server.h"

namespace tarn::translate {

[[nodiscard]] bool has_lake_leaf(const RangeTblEntry& entry);

// Of a query or expression, at any depth.
[[nodiscard]] bool reads_lake_table(const void* node);

// Whether PostgreSQL can give all rows of a FROM item, none of which are in a lake table.
[[nodiscard]] bool can_be_supplied(const RangeTblEntry& entry);

// Whether a LIMIT, DISTINCT ON or window, at any depth, can break ties differently in each run.
[[nodiscard]] bool picks_rows(const void* node);

[[nodiscard]] inline bool is_grouped(const Query& query) {
  return query.hasAggs || query.groupClause != NIL || query.groupingSets != NIL ||
         query.havingQual != nullptr;
}

// At any depth. SQL does not promise that its order lasts, but in PostgreSQL it mostly does.
[[nodiscard]] bool has_sorted_subquery(const Query* query);

// Whether a query uses a column of an outer one.
[[nodiscard]] bool is_correlated(const Query* query);

// Whether a query or expression uses no column, aggregate or WITH query from outside itself.
[[nodiscard]] bool is_self_contained(const void* node);

}  // namespace tarn::translate
