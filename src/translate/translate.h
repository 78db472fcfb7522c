// Turns PostgreSQL's queries and conditions into the IR, or throws a Refusal. See README.md.
#pragma once

#include "convert/row_encoder.h"
#include "translate/context.h"

namespace tarn::translate {

struct Output {
  Codec codec;
  int column;                       // of the engine's result
  std::optional<int> scale_column;  // of a numeric whose values differ in scale
};

struct TranslatedQuery {
  ir::SelectPtr select;
  std::vector<Output> outputs;  // one for each entry of the target list
  std::vector<Scan> scans;
  std::set<Work> work;
  bool can_fail;
  bool is_sorted;
};

// The query must be analysed and rewritten, but not planned. In two cases the caller has to finish
// its ORDER BY: DISTINCT ON without LIMIT gives its rows in no order, and WITH TIES gives them
// among others.
[[nodiscard]] TranslatedQuery translate_query(const Query* query, const Environment& environment);

struct TranslatedFilter {
  ir::Expr sql;  // over t0.c<attribute number>
  std::set<int> columns;
  Condition pruning;
};

// A condition on one table that the engine cannot fail on.
[[nodiscard]] TranslatedFilter translate_filter(Node* condition, const Environment& environment);

}  // namespace tarn::translate
