// A query on top of another, for what the engine cannot do in one SELECT.
#pragma once

#include "translate/from_clause.h"

namespace tarn::translate {

// As a scope it resolves what `below` does, as outputs of `input`.
class Layer : public Scope {
 public:
  // `below` is the scope of `input`, and `from` the FROM of the query that both belong to.
  Layer(Scope& below, FromClause& from, ir::SelectPtr input);

  [[nodiscard]] const ir::SelectPtr& select() const { return reader_; }

  // An expression of the input, as one of select().
  [[nodiscard]] ir::Expr lift(ir::Expr expression);
  [[nodiscard]] Value lift(const Value& value);

  Value variable(const Var* variable) override;
  Value aggregate(const Aggref* call) override { return lift(below_.aggregate(call)); }
  Value grouping(const GroupingFunc* call) override { return lift(below_.grouping(call)); }
  std::unique_ptr<Subselect> subselect(const Query* query) override;

 protected:
  [[nodiscard]] Scope& below() const { return below_; }

 private:
  Scope& below_;
  FromClause& from_;
  ir::SelectPtr input_;
  int alias_;
  ir::SelectPtr reader_;
};

}  // namespace tarn::translate
