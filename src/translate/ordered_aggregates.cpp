#include "translate/ordered_aggregates.h"

#include "pg/nodes.h"
#include "translate/comparisons.h"
#include "translate/ordering.h"

namespace tarn::translate {
namespace {

AggregateRule value_at_extreme(const char* function) {
  return [=](const AggregateCall& call) {
    if (call.is_distinct) refuse("DISTINCT in first or last");
    const Value& value = call[0];

    if (value.shown_scale) refuse("first or last of numerics of different scales");
    if (value.type().is_list) refuse("first or last of arrays");
    Value time = comparable(call.context, Comparison::Less, call.collation, call[1]);
    if (time.type().is(Kind::Decimal)) {  // or the engine would compare them as doubles
      time.sql = ir::call("(CASE WHEN $0 IS NOT NULL THEN struct_pack(v := $0) END)", {time.sql});
    }
    return value.with(
        cast(call.apply(function, ir::call("$0, $1", {value.sql, time.sql})), value.type()));
  };
}

const Value& valid_fraction(const AggregateCall& call) {
  const Value& fraction = call[1];
  const double* number = fraction.constant ? std::get_if<double>(&*fraction.constant) : nullptr;
  if (number == nullptr || !Bounds{0, 1}.contains(*number))
    refuse("a percentile that is not a constant from 0 to 1");
  return fraction;
}

// PostgreSQL's sort leaves 0 and -0 in any order.
Value unless_signed_zero(const AggregateCall& call, Value result) {
  if (!call[0].can_be_negative_zero) return result;
  const ir::Expr has_one =
      call.apply("bool_or", ir::call("($0 = 0 AND signbit($0))", {call[0].sql}));
  result.sql = call.context.guard(ir::call("($0 = 0 AND $1)", {result.sql, has_one}), result.sql);
  return result;
}

Value continuous_percentile(const AggregateCall& call) {
  const ir::Expr result = ir::call("tarn_percentile($0, $1)",
                                   {call.apply("list", call[0].sql), valid_fraction(call).sql});
  return unless_signed_zero(call, computed(FLOAT8OID, result));
}

Value discrete_percentile(const AggregateCall& call, Oid collation) {
  const Value of = comparable(call.context, Comparison::Less, collation, call[0]);
  if (of.shown_scale) refuse("a percentile of numerics of different scales");
  return unless_signed_zero(
      call, of.with(ir::call("list_extract(list_sort($0, 'ASC', 'NULLS LAST'), greatest(1, "
                             "CAST(ceil($1 * CAST($2 AS DOUBLE)) AS BIGINT)))",
                             {call.apply("list", of.sql), valid_fraction(call).sql,
                              call.apply("count", of.sql)})));
}

// Of the most frequent values, the least.
Value mode(const AggregateCall& call, Oid collation) {
  const Value of = comparable(call.context, Comparison::Less, collation, call[0]);
  if (has_variants(of) || of.type().is_float())
    refuse("the mode of floats, or of numerics of different scales");
  return of.with(
      ir::call("struct_extract(list_extract(list_sort(list_transform(map_entries($0), "
               "lambda e: struct_pack(n := -CAST(e.value AS BIGINT), v := e.key)), 'ASC', 'NULLS "
               "LAST'), 1), 'v')",
               {call.apply("histogram", of.sql)}));
}

// string_agg and array_agg. Without ORDER BY they are left to PostgreSQL, which keeps the order of
// a sorted subquery.
Value collect(const AggregateCall& call, const Aggref& node) {
  constexpr size_t kLongestSeparator = 64;
  call.context.can_fail = true;  // what it gathers cannot spill
  // DISTINCT sorts, too.
  const std::vector<Ordered> order =
      keys_of(call.is_distinct ? node.aggdistinct : node.aggorder, node.args,
              [&](const TargetEntry& entry) { return call[entry.resno - 1]; });
  if (node.aggfnoid == F_STRING_AGG_TEXT_TEXT &&
      constant_text(call[1], "a separator").size() > kLongestSeparator)
    refuse("a long separator");
  std::vector<ir::SortKey> keys;
  for (const Ordered& key : order) {
    if (!key.value.is_constant) keys.push_back(sort_key(call.context, key));
  }
  // The engine's DISTINCT allows no sort key but the value itself.
  if (call.is_distinct && (has_variants(call[0]) || keys.size() != 1 || keys[0].key != call[0].sql))
    refuse("DISTINCT in this order");
  const ir::Expr all = call.apply("list", ir::call("$0$1", {call[0].sql, order_by(keys)}));
  if (node.aggfnoid == F_STRING_AGG_TEXT_TEXT)
    return computed(TEXTOID, ir::call("list_aggregate($0, 'string_agg', $1)", {all, call[1].sql}));
  Value array = computed(call.result_type, all);
  if (!array.type().is_list || array.type().element() != call[0].type() ||
      call[0].codec.padded_length > 0)
    refuse(fmt("an array of {}", type_name(call[0])));
  return array;
}

}  // namespace

AggregateRule ordered_aggregate(const Aggref& call) {
  if ((call.aggfnoid == F_STRING_AGG_TEXT_TEXT || call.aggfnoid == F_ARRAY_AGG_ANYNONARRAY) &&
      (call.aggorder != NIL || call.aggdistinct != NIL)) {
    return [&](const AggregateCall& of) { return collect(of, call); };
  }
  if (call.aggorder == NIL) {
    if (pg::is_function(call.aggfnoid, "lakets", "first")) return value_at_extreme("arg_min_null");
    if (pg::is_function(call.aggfnoid, "lakets", "last")) return value_at_extreme("arg_max_null");
    return {};
  }
  const bool is_continuous = call.aggfnoid == F_PERCENTILE_CONT_FLOAT8_FLOAT8;
  const bool is_mode = call.aggfnoid == F_MODE;
  if (!is_continuous && !is_mode && call.aggfnoid != F_PERCENTILE_DISC_FLOAT8_ANYELEMENT) return {};
  if (comparison_of(pg::nth<SortGroupClause>(call.aggorder, 0)->sortop) != Comparison::Less)
    refuse("a percentile in this order");
  if (is_continuous) return continuous_percentile;
  const Oid collation =
      pg::call(exprCollation, pg::as<Node>(pg::nth<TargetEntry>(call.args, 0)->expr));
  return [=](const AggregateCall& of) {
    return is_mode ? mode(of, collation) : discrete_percentile(of, collation);
  };
}

}  // namespace tarn::translate
