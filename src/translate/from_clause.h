// The FROM and WHERE of one query.
#pragma once

#include "translate/expression.h"

namespace tarn::translate {

// Runs `step`, and marks what it refuses as part of this stage and clause.
template <typename Step>
decltype(auto) in_stage(Stage stage, const void* clause, Step step) {
  try {
    return step();
  } catch (Refusal& refusal) {
    refusal.stage = stage;
    if (clause != nullptr) refusal.clause = static_cast<const Node*>(clause);
    throw;
  }
}

// As a scope it resolves the columns of ungrouped rows.
class FromClause final : public Scope {
 public:
  // `outer` is the scope that the query stands in, and `outer_from` that query's FROM.
  FromClause(Context& context, const Query* query, Scope* outer, FromClause* outer_from);

  // Fills the FROM and WHERE of `select`.
  void translate(ir::Select& select);

  Value variable(const Var* variable) override;
  std::unique_ptr<Subselect> subselect(const Query* query) override;

  [[nodiscard]] bool is_outermost() const { return outer_from_ == nullptr; }

  // Whether the query is in another's FROM, or is an operand of a set operation.
  [[nodiscard]] bool is_derived_table() const;
  // The WITH queries that are read more than once. It grows as columns are asked for.
  [[nodiscard]] std::shared_ptr<const ir::CommonTables> common_tables() const { return shared_; }

 private:
  struct Item {
    std::function<Value(const Var*)> column;
    std::optional<int> scan;
  };

  // Scans are numbered as they are met, so those under a join are a range.
  struct Filterable {
    size_t first = 0;
    size_t end = SIZE_MAX;
  };

  ir::SourcePtr source(Node* node);
  ir::SourcePtr entry(int index);
  ir::SourcePtr join(const JoinExpr& node);
  ir::SourcePtr table(int index, bool is_supplied);
  ir::SourcePtr derived(int index, const std::shared_ptr<Subselect>& subselect);
  ir::SourcePtr common_table(int index);
  std::vector<ir::Expr> conditions(Node* all, Filterable scans, Stage stage);
  std::optional<Value> condition(Node* conjunct, Filterable scans);
  const Item* only_table_of(Node* conjunct) const;

  const Query* query_;
  Scope* outer_;
  FromClause* outer_from_;
  std::map<int, Item> items_;                               // by range table index
  std::map<int, std::shared_ptr<Subselect>> with_queries_;  // by place in WITH
  std::shared_ptr<ir::CommonTables> shared_ = std::make_shared<ir::CommonTables>();
};

}  // namespace tarn::translate
