// The window functions of one query.
#pragma once

#include "translate/layer.h"
#include "translate/ordering.h"

namespace tarn::translate {

// The input computes each call, so that any expression can use it.
class Windows final : public Layer {
 public:
  Windows(Scope& below, FromClause& from, ir::SelectPtr input, const Query* query)
      : Layer(below, from, std::move(input)), query_(query) {}

  Value window(const WindowFunc* call) override;

 private:
  struct Definition {
    const WindowClause* clause;
    ir::Expr partition;
    std::vector<Ordered> order;
  };

  [[nodiscard]] const Definition& definition(Index reference);
  [[nodiscard]] ir::Expr framed(const Definition& window);

  const Query* query_;
  std::map<Index, Definition> definitions_;
};

}  // namespace tarn::translate
