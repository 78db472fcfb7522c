#include "translate/ordering.h"

#include "pg/nodes.h"
#include "translate/collations.h"
#include "translate/comparisons.h"
#include "translate/intervals.h"

namespace tarn::translate {
namespace {

// The engine rebuilds a sorted column from its sort key, in which -0 is 0.
ir::Expr spared(const Value& key) {
  return key.can_be_negative_zero ? ir::call("add($0, 0)", {key.sql}) : key.sql;
}

std::string direction_of(const ir::SortKey& key) {
  return fmt("{} NULLS {}", key.descending ? "DESC" : "ASC", key.nulls_first ? "FIRST" : "LAST");
}

ir::Expr clause_of(std::string_view keyword, std::vector<ir::Expr> items) {
  return items.empty() ? ir::call("") : ir::call(fmt(" {} $*", keyword), std::move(items));
}

}  // namespace

std::vector<Ordered> keys_of(const List* clauses, const List* targets,
                             const std::function<Value(const TargetEntry&)>& value_of) {
  std::vector<Ordered> keys;
  for (auto* clause : pg::items<SortGroupClause>(clauses)) {
    const TargetEntry& entry = *pg::call(get_sortgroupclause_tle, clause, pg::as<List>(targets));
    keys.push_back({clause, value_of(entry), pg::call(exprCollation, pg::as<Node>(entry.expr))});
  }
  return keys;
}

ir::SortKey sort_key(Context& context, const Ordered& key) {
  const bool nulls_first = key.clause->nulls_first;
  const Oid function = pg::call(get_opcode, key.clause->sortop);
  if (function == F_INTERVAL_LT || function == F_INTERVAL_GT) {
    return {length_of_interval(key.value), function == F_INTERVAL_GT, nulls_first};
  }
  const Comparison order = require_comparison(key.clause->sortop);
  return {is_linguistic(key.value, key.collation)
              ? collation_key(key.value, key.collation)
              : spared(comparable(context, order, key.collation, key.value)),
          order == Comparison::Greater, nulls_first};
}

ir::Expr order_by(std::span<const ir::SortKey> keys) {
  std::vector<ir::Expr> items;
  for (const ir::SortKey& key : keys)
    items.push_back(ir::call("$0 " + direction_of(key), {key.key}));
  return clause_of("ORDER BY", std::move(items));
}

ir::Expr order_by(Context& context, std::span<const Ordered> keys) {
  std::vector<ir::SortKey> sort_keys;
  for (const Ordered& key : keys) sort_keys.push_back(sort_key(context, key));
  return order_by(sort_keys);
}

ir::Expr partition_by(Context& context, std::span<const Ordered> keys) {
  std::vector<ir::Expr> items;
  for (const Ordered& key : keys) {
    const Comparison equal = require_comparison(key.clause->eqop);
    items.push_back(spared(comparable(context, equal, key.collation, key.value)));
  }
  return clause_of("PARTITION BY", std::move(items));
}

ir::Expr may_be_among_first(Context& context, std::span<const Ordered> keys, int64_t count) {
  // The keys up to the first linguistic one make a string of bytes. Those after it are ignored.
  std::vector<ir::Expr> leading;
  const auto add = [&](const ir::SortKey& key) {
    leading.push_back(ir::call(fmt("$0, '{}'", direction_of(key)), {key.key}));
  };
  ir::Expr last = ir::call("'', 0, false");
  for (const Ordered& key : keys) {
    if (!is_linguistic(key.value, key.collation)) {
      add(sort_key(context, key));
      continue;
    }
    const bool descending = require_comparison(key.clause->sortop) == Comparison::Greater;
    add({ir::call("($0 IS NULL)", {key.value.sql}), key.clause->nulls_first, false});
    last = ir::call(fmt("coalesce($0, ''), $1, {}", descending),
                    {key.value.sql, collation_order(key.collation)});
    break;
  }
  // Without the string, a short key would be an integer.
  return ir::call("tarn_may_lead($0, $1, $2)",
                  {ir::call("create_sort_key($*, '', 'ASC NULLS LAST')", std::move(leading)), last,
                   integer(count, Kind::Int64)});
}

}  // namespace tarn::translate
