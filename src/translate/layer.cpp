#include "translate/layer.h"

#include "translate/query_level.h"

namespace tarn::translate {

Layer::Layer(Scope& below, FromClause& from, ir::SelectPtr input)
    : Scope(below.context()),
      below_(below),
      from_(from),
      input_(std::move(input)),
      alias_(context().new_alias()),
      reader_(select_from(input_, alias_)) {}

ir::Expr Layer::lift(ir::Expr expression) {
  return ir::column(alias_, input_->add_output(std::move(expression)));
}

Value Layer::lift(const Value& value) {
  Value lifted = pass_through(*input_, alias_, value);
  lifted.origin.reset();  // a row that is rejected above still counts in a window or a total
  return lifted;
}

Value Layer::variable(const Var* variable) {
  Value value = below_.variable(variable);
  return variable->varlevelsup > 0 ? value : lift(value);
}

std::unique_ptr<Subselect> Layer::subselect(const Query* query) {
  return std::make_unique<QueryLevel>(context(), query, this, &from_);
}

}  // namespace tarn::translate
