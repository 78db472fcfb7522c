// One SELECT, without the queries inside it.
#pragma once

#include "translate/from_clause.h"
#include "translate/grouping.h"
#include "translate/set_operation.h"
#include "translate/windows.h"

namespace tarn::translate {

// As a scope it resolves the select list, HAVING and ORDER BY.
class QueryLevel final : public Subselect, private Scope {
 public:
  // Unless `is_order_seen`, an ORDER BY without LIMIT is skipped.
  QueryLevel(Context& context, const Query* query, Scope* outer, FromClause* outer_from,
             bool is_order_seen = true);

  [[nodiscard]] ir::SelectPtr select() const override { return select_; }
  [[nodiscard]] Value column(int number, int alias) override;

  // An entry of the select list, as an expression of select().
  [[nodiscard]] const Value& target(int number);

  [[nodiscard]] bool is_sorted() const { return !select_->order_by.empty(); }

 private:
  Value variable(const Var* variable) override;
  Value aggregate(const Aggref* call) override;
  Value grouping(const GroupingFunc* call) override;
  std::unique_ptr<Subselect> subselect(const Query* query) override;

  void group();
  void remove_duplicates();
  void keep_first_of_each();
  void keep_rows(ir::Expr value, const char* condition);
  void sort(bool is_order_seen);
  [[nodiscard]] Scope& rows();
  [[nodiscard]] int place_of_key(Index reference) const;
  [[nodiscard]] std::vector<std::vector<int>> grouping_sets() const;
  [[nodiscard]] std::vector<Ordered> keys(const List* clauses);
  [[nodiscard]] std::optional<int64_t> row_count(Node* expression);

  const Query* query_;
  FromClause from_;
  ir::SelectPtr select_ = std::make_shared<ir::Select>();
  std::optional<SetOperation> set_operation_;
  std::optional<Layer> ungrouped_;  // under grouping sets
  std::optional<Grouping> grouping_;
  std::optional<Windows> windows_;
  std::deque<Layer> filters_;  // on the finished select list
  std::map<int, Value> targets_;
  std::map<int, Value> outputs_;  // under alias 0
};

}  // namespace tarn::translate
