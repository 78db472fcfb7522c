#include "translate/allow_list.h"

extern "C" {
#include <utils/regproc.h>
}

#include "pg/guard.h"
#include "translate/comparisons.h"

namespace tarn::translate {

const AllowList& allow_list() {
  static const AllowList kList = [] {
    AllowList list;
    allow_comparisons(list);
    allow_integer_functions(list);
    allow_decimal_functions(list);
    allow_float_functions(list);
    allow_text_functions(list);
    allow_date_functions(list);
    allow_date_formats(list);
    allow_interval_functions(list);
    allow_regex_functions(list);
    allow_jsonb_functions(list);
    allow_aggregates(list);
    allow_statistics(list);
    return list;
  }();
  return kList;
}

std::set<Oid> allowed_functions() {
  std::set<Oid> oids;
  oids.insert_range(allow_list().functions | std::views::keys);
  oids.insert_range(allow_list().comparisons | std::views::keys);
  oids.insert_range(allow_list().aggregates | std::views::keys);
  return oids;
}

Value call_function(Oid function, const Call& call) {
  const AllowList& list = allow_list();
  if (!list.functions.contains(function) && !list.comparisons.contains(function)) {
    refuse_function(function);
  }
  if (std::ranges::any_of(call.arguments, &Value::is_null)) {
    return constant(call.result_type, {.isnull = true});
  }
  if (const auto rule = list.functions.find(function); rule != list.functions.end()) {
    return rule->second(call);
  }
  return compare(call.context, list.comparisons.at(function), call.collation, call[0], call[1]);
}

void refuse_function(Oid function) {
  refuse(fmt("function {}", pg::call(format_procedure, function)));
}

}  // namespace tarn::translate
