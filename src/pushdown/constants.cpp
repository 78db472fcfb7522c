#include "pushdown/constants.h"

extern "C" {
#include <executor/nodeSubplan.h>
}

#include "pg/nodes.h"
#include "translate/context.h"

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

NullableDatum compute_constant(Expr* expression, bool is_conditional, PlanState* node,
                               bool is_running) {
  const auto is_unavailable = [&](Node* part, int /*depth*/) {
    return IsA(part, Param) && (pg::as<Param>(part)->paramkind != PARAM_EXTERN ||
                                node->state->es_param_list_info == nullptr);
  };
  if (!is_running && pg::any_node(expression, is_unavailable)) return {.isnull = true};
  // A subplan belongs to the statement, and cannot run inside a subtransaction.
  const bool needs_subplan = pg::any_node(expression, [&](Node* part, int /*depth*/) {
    if (!IsA(part, Param) || pg::as<Param>(part)->paramkind != PARAM_EXEC) return false;
    void* subplan = node->state->es_param_exec_vals[pg::as<Param>(part)->paramid].execPlan;
    if (subplan != nullptr && !is_conditional) {
      pg::call(ExecSetParamPlan, static_cast<SubPlanState*>(subplan), node->ps_ExprContext);
    }
    return subplan != nullptr && is_conditional;
  });
  if (needs_subplan) translate::refuse("a subquery that may not be needed");

  NullableDatum result{};
  const auto compute = [&] {
    fix_opfuncids(pg::as<Node>(expression));
    result.value =
        ExecEvalExpr(ExecInitExpr(expression, node), node->ps_ExprContext, &result.isnull);
  };
  if (IsA(expression, Param)) {
    pg::call(compute);
  } else if (!pg::try_call(compute)) {
    translate::refuse("a constant expression that fails");
  }
  return result;
}

}  // namespace tarn::pushdown
