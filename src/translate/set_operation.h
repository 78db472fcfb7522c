// UNION, INTERSECT and EXCEPT.
#pragma once

#include "translate/expression.h"

namespace tarn::translate {

class SetOperation {
 public:
  // `scope` is that of `query`, whose range table holds the operands.
  SetOperation(Scope& scope, const Query* query);

  [[nodiscard]] const ir::SelectPtr& select() const { return reader_; }

  // As an expression of select(). UNION ALL computes only the columns that are asked for.
  [[nodiscard]] const Value& column(int number);

 private:
  struct Operand {
    const Query* query;
    std::unique_ptr<Subselect> rows;
    int alias;
    ir::SelectPtr converted;  // to the common types
  };

  ir::SelectPtr combine(Node* node);

  Scope& scope_;
  const Query* query_;
  const SetOperationStmt& top_;
  bool compares_rows_ = false;
  std::vector<Operand> operands_;
  int alias_;
  ir::SelectPtr reader_;
  std::map<int, Value> columns_;
};

}  // namespace tarn::translate
