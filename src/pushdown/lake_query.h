// Custom Scan (LakeQuery): joins, aggregates, subqueries and top-N in the engine.
#pragma once

#include "pg/server.h"

extern "C" {
#include <nodes/extensible.h>
}

#include "pushdown/planning.h"

namespace tarn::pushdown {

extern const CustomScanMethods kLakeQueryMethods;

// The members of the plan's custom_private. Plans that it runs are subplans, given by number.
enum LakeQueryField : uint8_t {
  kQueryTree,      // translated again at each execution
  kQueryTables,    // a list of the lists below
  kQueryFallback,  // PostgreSQL's own plan for the query
  kQueryWork,      // strings, for EXPLAIN
  kQueryNotPushed,
};

enum LakeQueryTableField : uint8_t {
  kTableEntry,       // its place in entries_of()
  kTableIsSupplied,  // wholly by PostgreSQL
  kTableColumns,     // the attribute numbers that the query reads
  kTableLeaves,      // the OIDs of its lake tables
  kTableInputs,      // the plans for the rest of its rows; each returns those columns
  kTablePoint,       // the plan for the argument of history::point_of(), in a list, if it has one
};

// The range table entries of a query and of all inside it, in a fixed order.
[[nodiscard]] std::vector<const RangeTblEntry*> entries_of(const Query* query);

// Whether the current role has the privileges for every table and view that a query names.
// PostgreSQL checks none for a subquery that its plan does without, but the engine may read that.
[[nodiscard]] bool may_read_all_of(const Query* query);

// Replaces the paths of the subquery's relation, unless they cost less.
void offer_lake_query(PlannerInfo* root, RelOptInfo* relation, const PushedQuery& pushed);

}  // namespace tarn::pushdown
