// One SELECT, without the queries inside it.
#pragma once

#include "translate/from_clause.h"
#include "translate/grouping.h"
#include "translate/set_operation.h"

namespace tarn::translate {

// As a scope it resolves the select list, HAVING and ORDER BY.
class QueryLevel final : public Subselect, private Scope {
 public:
  QueryLevel(Context& context, const Query* query, Scope* outer, FromClause* outer_from);

  [[nodiscard]] ir::SelectPtr select() const override { return select_; }
  [[nodiscard]] Value column(int number, int alias) override;

  // An entry of the select list, as an expression of select().
  [[nodiscard]] const Value& target(int number);

 private:
  Value variable(const Var* variable) override;
  Value aggregate(const Aggref* call) override;
  std::unique_ptr<Subselect> subselect(const Query* query) override;

  void group();
  void remove_duplicates();
  void sort();
  [[nodiscard]] std::optional<int64_t> row_count(Node* expression);
  [[nodiscard]] const TargetEntry& entry_of(SortGroupClause* clause) const;

  const Query* query_;
  FromClause from_;
  ir::SelectPtr select_ = std::make_shared<ir::Select>();
  std::optional<SetOperation> set_operation_;
  std::optional<Grouping> grouping_;
  std::map<int, Value> targets_;
  std::map<int, Value> outputs_;  // under alias 0
};

}  // namespace tarn::translate
