#include "pushdown/constants.h"

#include "pg/nodes.h"

namespace tarn::pushdown {

NullableDatum guess_constant(Expr* expression, ParamListInfo parameters) {
  PlannerGlobal global{.type = T_PlannerGlobal, .boundParams = parameters};
  PlannerInfo root{.type = T_PlannerInfo, .glob = &global};
  const Node* folded = IsA(expression, Param)
                           ? pg::call(eval_const_expressions, &root, pg::as<Node>(expression))
                           : nullptr;
  if (folded == nullptr || !IsA(folded, Const)) return {.isnull = true};
  return {pg::as<Const>(folded)->constvalue, pg::as<Const>(folded)->constisnull};
}

NullableDatum compute_constant(Expr* expression, PlanState* node, bool is_running) {
  const auto is_unavailable = [&](Node* part, int /*depth*/) {
    return IsA(part, Param) && (pg::as<Param>(part)->paramkind != PARAM_EXTERN ||
                                node->state->es_param_list_info == nullptr);
  };
  if (!is_running && pg::any_node(expression, is_unavailable)) return {.isnull = true};
  return pg::call([&] {
    fix_opfuncids(pg::as<Node>(expression));
    NullableDatum result{};
    result.value =
        ExecEvalExpr(ExecInitExpr(expression, node), node->ps_ExprContext, &result.isnull);
    return result;
  });
}

}  // namespace tarn::pushdown
