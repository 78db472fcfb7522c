// Lets ORDER BY with LIMIT read only the files at one end of the order.
//
// The rows whose first sort key is past some value are the start of the whole order. So if the
// query, with that as one more condition, still fills its limit, it has the right answer.
#pragma once

#include "pushdown/table_source.h"

namespace tarn::pushdown {

// A first sort key that is a column of a table, or a time_bucket of one.
class LeadingKey {
 public:
  // Nothing for a query that such a condition would change in other ways.
  [[nodiscard]] static std::optional<LeadingKey> of(const Query* query);

  [[nodiscard]] const RangeTblEntry* table() const { return table_; }

  // Values to try in turn, each of which lets in several times as many rows as the last.
  [[nodiscard]] std::vector<Scalar> cutoffs(TableSource& source, const Condition& pruning,
                                            int64_t rows) const;

  // It shares the range table of the query.
  [[nodiscard]] const Query* narrowed(const Scalar& cutoff) const;

 private:
  LeadingKey() = default;

  [[nodiscard]] Node* condition(const Const* cutoff) const;

  // A guess of how far from the start of the order so many rows of the answer reach.
  [[nodiscard]] std::optional<Int128> reach_of(int64_t rows) const;

  const Query* query_ = nullptr;
  const SortGroupClause* order_ = nullptr;
  Expr* key_ = nullptr;
  const Var* column_ = nullptr;
  const RangeTblEntry* table_ = nullptr;
};

}  // namespace tarn::pushdown
