// Which rows a scan of a lake table reads: the present, a moment of the past, or chosen ones.
//
// A range table entry says so with a TABLESAMPLE clause whose method no user can name. The planner
// carries such a clause through views and partitions, prepares its argument, and uses no index.
#pragma once

#include "pg/moment.h"
#include "table/contents.h"

namespace tarn::history {

// For a query that Tarn runs itself. Other tables than this one show no row.
struct ChosenRows {
  Oid table;
  std::vector<Piece> pieces;
};

// The present also stands for tarn.as_of.
using ScanPoint = std::variant<std::monostate, Moment, const ChosenRows*>;

// Set while a utility statement runs that may rewrite a table or validate a constraint.
inline bool is_in_ddl = false;

// For such a statement, which must see all the rows that the table has now.
void require_whole_present(Relation relation);

// An upper guess, for the planner.
[[nodiscard]] int64_t estimate_past_rows(Relation relation);

[[nodiscard]] Contents contents_for_scan(Relation relation, Snapshot snapshot,
                                         const ScanPoint& point = {});

// `SELECT targets FROM table`, with today's privileges and policies, at the point that `argument`
// gives. Throws unless all rows of the table are in lake tables.
[[nodiscard]] Query* select_at(Oid table, const char* targets, Expr* argument);
[[nodiscard]] Expr* argument_for(const ChosenRows* rows);

// Null for an entry that reads the present.
[[nodiscard]] Expr* point_argument(const RangeTblEntry& entry);
[[nodiscard]] ScanPoint point_of(const Expr* argument, NullableDatum value);

// The table, or the partitions and children that hold its rows. Throws unless all are lake tables.
[[nodiscard]] std::vector<Oid> lake_leaves(Oid table, LOCKMODE lock);

// The table of the NULL::t that a history function takes.
[[nodiscard]] Oid table_of_row_type(Oid type);

}  // namespace tarn::history
