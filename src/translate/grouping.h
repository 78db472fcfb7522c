// A GROUP BY or DISTINCT: a query that computes keys and aggregates, and one that reads them.
#pragma once

#include "translate/expression.h"

namespace tarn::translate {

class Grouping {
 public:
  struct Key {
    Value value;
    Oid collation;
  };

  // Makes `input`, which has no outputs yet, compute the groups. `sets` hold places in `keys`.
  Grouping(Context& context, ir::SelectPtr input, const std::vector<Key>& keys,
           std::vector<std::vector<int>> sets = {});

  // The results below are expressions of this query.
  [[nodiscard]] const ir::SelectPtr& select() const { return reader_; }

  [[nodiscard]] const Value& key(size_t index) const { return keys_.at(index); }

  // `rows` resolves the call's arguments.
  [[nodiscard]] Value aggregate(Scope& rows, const Aggref& call);

  // GROUPING() of the keys at these places.
  [[nodiscard]] Value absent_keys(const std::vector<int>& places);

  // Unless a correlated total has a count, the engine takes its row of NULLs for no row.
  void keep_total_of_no_rows() { has_stand_in_ = false; }
  // A value that is the same throughout each group.
  [[nodiscard]] Value any_value(const Value& value);

 private:
  [[nodiscard]] ir::Expr add(std::string pattern, std::vector<ir::Expr> arguments);

  Context& context_;
  ir::SelectPtr input_;
  int alias_;
  ir::SelectPtr reader_;
  std::vector<Value> keys_;
  bool has_stand_in_ = false;
};

// Refuses a clause whose operator is not on the allow-list.
void require_equality(const List* sort_group_clauses);

}  // namespace tarn::translate
