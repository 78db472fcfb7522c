#include "translate/translate.h"

#include "pg/nodes.h"
#include "translate/query_level.h"

namespace tarn::translate {
namespace {

class TableScope final : public Scope {
 public:
  using Scope::Scope;

  Value variable(const Var* variable) override {
    if (variable->varattno <= 0) refuse("a system column or whole row");
    columns.insert(variable->varattno);
    Value value = stored_column(ir::column(0, variable->varattno),
                                Codec::of(variable->vartype, variable->vartypmod),
                                context().environment.stats(nullptr, variable->varattno));
    value.origin = {0, variable->varattno};
    return value;
  }

  std::set<int> columns;
};

}  // namespace

TranslatedQuery translate_query(const Query* query, const Environment& environment) {
  Context context{environment};
  QueryLevel level(context, query, nullptr, nullptr, !query->hasDistinctOn);
  const ir::SelectPtr select = level.select();
  std::vector<Output> outputs;
  for (const TargetEntry* entry : pg::items<TargetEntry>(query->targetList)) {
    const Value value = in_stage(Stage::Output, entry, [&] { return level.target(entry->resno); });
    Output& output = outputs.emplace_back(value.codec, select->add_output(value.sql));
    if (value.shown_scale) output.scale_column = select->add_output(value.shown_scale);
  }
  if (context.can_fail) {
    for (const ir::SelectPtr& barrier : context.security_barriers) {
      barrier->offset = barrier->offset.value_or(0);
    }
  }
  return {select,       std::move(outputs), std::move(context.scans),
          context.work, context.can_fail,   level.is_sorted()};
}

TranslatedFilter translate_filter(Node* condition, const Environment& environment) {
  Context context{environment};
  TableScope scope(context);
  Value value = translate_expression(scope, condition);
  if (context.can_fail) refuse("a condition that can fail");
  return {value.sql, scope.columns, value.implies[0]};
}

}  // namespace tarn::translate
