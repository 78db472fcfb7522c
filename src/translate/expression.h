// Translates one scalar expression.
#pragma once

#include "translate/value.h"

namespace tarn::translate {

// A query that is translated, and computes only the columns that are asked of it.
class Subselect {
 public:
  virtual ~Subselect() = default;

  [[nodiscard]] virtual ir::SelectPtr select() const = 0;

  // As seen by a query that reads select() under `alias`.
  [[nodiscard]] virtual Value column(int number, int alias) = 0;
};

// Where an expression's columns, aggregates and subqueries lead.
class Scope {
 public:
  explicit Scope(Context& context) : context_(context) {}
  virtual ~Scope() = default;

  [[nodiscard]] Context& context() const { return context_; }
  [[nodiscard]] virtual Value variable(const Var* variable) = 0;
  [[nodiscard]] virtual Value aggregate(const Aggref* /*call*/) { refuse("an aggregate"); }
  [[nodiscard]] virtual Value grouping(const GroupingFunc* /*call*/) { refuse("GROUPING"); }
  [[nodiscard]] virtual Value window(const WindowFunc* /*call*/) { refuse("a window function"); }
  [[nodiscard]] virtual std::unique_ptr<Subselect> subselect(const Query* /*query*/) {
    refuse("a subquery");
  }

 private:
  Context& context_;
};

// `placeholder` is the value of a CaseTestExpr.
[[nodiscard]] Value translate_expression(Scope& scope, const void* expression,
                                         const Value* placeholder = nullptr);

// Adds a value to a query's outputs, and gives it as seen under `alias`.
[[nodiscard]] Value pass_through(ir::Select& select, int alias, const Value& value);

[[nodiscard]] ir::SelectPtr select_from(ir::SelectPtr source, int alias);

}  // namespace tarn::translate
