// What a translation needs from its caller, and what it gathers on the way.
#pragma once

#include "pg/server.h"

#include "model/condition.h"
#include "sqlgen/ir.h"

namespace tarn::translate {

// The parts of a query that can be left to PostgreSQL one by one.
enum class Stage : uint8_t { From, Where, Grouping, Having, Output, Order };

// Something that the engine is not known to compute exactly as PostgreSQL does.
struct Refusal {
  std::string reason;
  Stage stage = Stage::From;     // of the outermost query
  const Node* clause = nullptr;  // the conjunct or target entry
};

[[noreturn]] inline void refuse(std::string reason) { throw Refusal{std::move(reason)}; }

// A query is translated twice: by the planner, to learn whether it can be pushed, and at execution,
// with the values of its parameters and the statistics of the files that it will read. The planner
// has neither, and assumes the best.
struct Environment {
  // Of a column of a table in FROM.
  std::function<ColumnStats(const RangeTblEntry* table, int column)> stats;
  // Computes an expression that reads no row, or refuses. PostgreSQL may never get to one that
  // `is_conditional`.
  std::function<NullableDatum(Expr* expression, bool is_conditional)> evaluate;
  // Whether PostgreSQL gives all rows of a FROM item, with its conditions and policies applied. At
  // execution only the plan can tell, since the catalog may have changed.
  std::function<bool(const RangeTblEntry& item)> is_supplied;
};

// A FROM item that the caller supplies: lake files, rows from PostgreSQL, or both.
struct Scan {
  const Query* query;
  int index;         // in the query's range table
  bool is_supplied;  // wholly by PostgreSQL
  std::set<int> columns;
  std::vector<Node*> own_conditions;  // PostgreSQL must apply these to the rows that it supplies
  Condition pruning;

  [[nodiscard]] RangeTblEntry* entry() const { return rt_fetch(index, query->rtable); }
};

enum class Work : uint8_t {
  Filter,
  Join,
  Subquery,
  Aggregate,
  Window,
  Distinct,
  SetOperation,
  Sort,
  Limit
};

struct Context {
  const Environment& environment;
  std::vector<Scan> scans;  // by ir::Table::number
  std::set<Work> work;
  // Some value could make the engine fail. It is then PostgreSQL's turn to run the query, and to
  // answer or raise its own error.
  bool can_fail = false;
  bool is_in_filter = false;  // of WHERE or ON
  // Hide rows from the expressions above them, which could tell of those rows by failing.
  std::vector<ir::SelectPtr> security_barriers;
  int aliases = 0;

  [[nodiscard]] int new_alias() { return ++aliases; }

  // `value`, unless `is_bad` holds: then the engine fails.
  [[nodiscard]] ir::Expr guard(ir::Expr is_bad, ir::Expr value) {
    can_fail = true;
    return ir::call(ir::kGuard, {std::move(is_bad), std::move(value)});
  }
};

}  // namespace tarn::translate
