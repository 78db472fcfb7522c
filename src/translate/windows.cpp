#include "translate/windows.h"

#include "pg/nodes.h"
#include "translate/allow_list.h"
#include "translate/comparisons.h"
#include "translate/dates.h"
#include "translate/decimals.h"
#include "translate/tables.h"

namespace tarn::translate {
namespace {

// Adds `function OVER (…)` to the query.
using Over = std::function<ir::Expr(std::string_view function, std::vector<ir::Expr> arguments)>;

// Far from where the engine's positions in a partition overflow.
int64_t row_distance(const Value& value, int64_t least, std::string_view role) {
  const int64_t distance = constant_integer(value, role);
  if (distance < least || distance > PG_INT32_MAX) refuse(fmt("{} that is out of range", role));
  return distance;
}

// Makes the key of a RANGE frame an integer that cannot overflow, and gives the offsets in its
// unit.
std::vector<int64_t> measure_range(Context& context, Value& key, std::span<const Value> offsets) {
  std::vector<int64_t> sizes;
  constexpr Bounds kSafe{-4e18, 4e18};
  if (key.type().is_integer()) {
    key = computed(INT8OID, cast(require_within(context, key, kSafe).sql, {Kind::Int64}));
    for (const Value& offset : offsets) {
      sizes.push_back(constant_integer(offset, "a frame offset"));
      if (!offset.bounds.is_within({0, kSafe.high})) refuse("a negative or huge frame offset");
    }
    return sizes;
  }
  const bool has_zone = key.type().is(Kind::TimestampTz);
  if (!has_zone && !key.type().is(Kind::Timestamp) && !key.type().is(Kind::Date)) {
    refuse(fmt("a RANGE frame over {}", type_name(key)));
  }
  const Value time = require_within(context, key, kOrdinaryDays);
  key = computed(INT8OID, ir::call("epoch_us($0)", {time.sql}));
  for (const Value& offset : offsets) {
    constexpr int kMostDays = 100'000;
    const auto parts = load<IntervalParts>(constant_text(offset, "a frame offset").data());
    if (parts.months != 0 || parts.days < 0 || parts.days > kMostDays || parts.micros < 0 ||
        parts.micros > kMostDays * kMicrosPerDay) {
      refuse("a frame offset that has months, or is negative or huge");
    }
    long seconds = 0;
    if (has_zone && parts.days != 0 && !pg_get_timezone_offset(session_timezone, &seconds)) {
      refuse("a frame of days in a time zone whose offset changes");
    }
    sizes.push_back((parts.days * kMicrosPerDay) + parts.micros);
  }
  return sizes;
}

// `sizes` are the offsets that the frame has.
std::string frame_of(int options, std::span<const int64_t> sizes) {
  const auto has = [&](int option) { return (options & option) != 0; };
  // The engine counts a negative number of rows in such a frame.
  if (sizes.size() == 2 && ((has(FRAMEOPTION_END_OFFSET_PRECEDING) && sizes[0] < sizes[1]) ||
                            (has(FRAMEOPTION_START_OFFSET_FOLLOWING) && sizes[0] > sizes[1]))) {
    refuse("a frame that ends before it starts");
  }
  auto next_size = sizes.begin();
  const auto edge = [&](int unbounded, int current, int preceding, const char* far) {
    if (has(unbounded)) return fmt("UNBOUNDED {}", far);
    const int64_t size = has(current) ? 0 : *next_size++;
    if (size == 0) return std::string("CURRENT ROW");  // the engine's 0 FOLLOWING misses peers
    return fmt("{} {}", size, has(preceding) ? "PRECEDING" : "FOLLOWING");
  };
  const std::string start =
      edge(FRAMEOPTION_START_UNBOUNDED_PRECEDING, FRAMEOPTION_START_CURRENT_ROW,
           FRAMEOPTION_START_OFFSET_PRECEDING, "PRECEDING");
  const std::string end = edge(FRAMEOPTION_END_UNBOUNDED_FOLLOWING, FRAMEOPTION_END_CURRENT_ROW,
                               FRAMEOPTION_END_OFFSET_PRECEDING, "FOLLOWING");
  const char* unit = has(FRAMEOPTION_ROWS) ? "ROWS" : has(FRAMEOPTION_GROUPS) ? "GROUPS" : "RANGE";
  const char* exclusion = has(FRAMEOPTION_EXCLUDE_CURRENT_ROW) ? " EXCLUDE CURRENT ROW"
                          : has(FRAMEOPTION_EXCLUDE_GROUP)     ? " EXCLUDE GROUP"
                          : has(FRAMEOPTION_EXCLUDE_TIES)      ? " EXCLUDE TIES"
                                                               : "";
  return fmt("{} BETWEEN {} AND {}{}", unit, start, end, exclusion);
}

// The value of another row: `function(value[, distance[, default]])`.
Value from_another_row(const Call& call, const Over& over, const char* function, int64_t least) {
  std::vector<Value> values{call[0]};
  if (call.arguments.size() == 3) values.push_back(call[2]);
  Value result = values.size() == 1 ? call[0].with(nullptr) : unify(call.context, values);
  const auto fetch = [&](const auto& part) {
    std::vector<ir::Expr> arguments;
    for (const Value& value : values) arguments.push_back(std::invoke(part, value));
    if (call.arguments.size() > 1) {
      const int64_t distance = row_distance(call[1], least, "a distance in a window");
      arguments.insert(arguments.begin() + 1, integer(distance, Kind::Int64));
    }
    return over(function, std::move(arguments));
  };
  result.sql = fetch(&Value::sql);
  if (std::ranges::any_of(values, [](const Value& each) { return each.shown_scale != nullptr; })) {
    result.shown_scale = fetch(shown_scale_of);
  }
  return result;
}

Value ranking(const Call& call, const Over& over, const char* function) {
  Value result = computed(call.result_type, over(function, {}), kRowCounts);
  result.can_be_negative_zero = false;
  return result;
}

Value window_function(Oid function, const Call& call, const Over& over) {
  switch (function) {
    case F_ROW_NUMBER:
      return ranking(call, over, "row_number");
    case F_RANK_:
      return ranking(call, over, "rank");
    case F_DENSE_RANK_:
      return ranking(call, over, "dense_rank");
    case F_PERCENT_RANK_:
      return ranking(call, over, "percent_rank");
    case F_CUME_DIST_:
      return ranking(call, over, "cume_dist");
    case F_NTILE: {
      const int64_t tiles = row_distance(call[0], 1, "a number of tiles");
      return computed(INT4OID, cast(over("ntile", {integer(tiles, Kind::Int64)}), {Kind::Int32}),
                      {1, static_cast<double>(tiles)});
    }
    case F_LAG_ANYELEMENT:
    case F_LAG_ANYELEMENT_INT4:
    case F_LAG_ANYCOMPATIBLE_INT4_ANYCOMPATIBLE:
      return from_another_row(call, over, "lag", 0);
    case F_LEAD_ANYELEMENT:
    case F_LEAD_ANYELEMENT_INT4:
    case F_LEAD_ANYCOMPATIBLE_INT4_ANYCOMPATIBLE:
      return from_another_row(call, over, "lead", 0);
    case F_FIRST_VALUE:
      return from_another_row(call, over, "first_value", 0);
    case F_LAST_VALUE:
      return from_another_row(call, over, "last_value", 0);
    case F_NTH_VALUE:
      return from_another_row(call, over, "nth_value", 1);
    default:
      refuse_function(function);
  }
}

}  // namespace

const Windows::Definition& Windows::definition(Index reference) {
  if (!definitions_.contains(reference)) {
    const auto clauses = pg::items<WindowClause>(query_->windowClause);
    const WindowClause* clause = *std::ranges::find(clauses, reference, &WindowClause::winref);
    const auto keys = [&](const List* of) {
      return keys_of(of, query_->targetList, [&](const TargetEntry& entry) {
        return translate_expression(below(), entry.expr);
      });
    };
    definitions_[reference] = {clause, partition_by(context(), keys(clause->partitionClause)),
                               keys(clause->orderClause)};
  }
  return definitions_.at(reference);
}

// The ORDER BY and the frame.
ir::Expr Windows::framed(const Definition& window) {
  const int options = window.clause->frameOptions;
  std::vector<Value> offsets;
  for (const Node* offset : {window.clause->startOffset, window.clause->endOffset}) {
    if (offset != nullptr) offsets.push_back(translate_expression(below(), offset));
  }
  std::vector<Ordered> order = window.order;
  std::vector<int64_t> sizes;
  if ((options & FRAMEOPTION_RANGE) == 0) {
    for (const Value& offset : offsets) sizes.push_back(row_distance(offset, 0, "a frame offset"));
  } else if (!offsets.empty()) {
    sizes = measure_range(context(), order.front().value, offsets);
  }
  return ir::call("$0 " + frame_of(options, sizes), {order_by(context(), order)});
}

Value Windows::window(const WindowFunc* call) {
  context().work.insert(Work::Window);
  const Definition& window = definition(call->winref);
  // Without keys, rows count in the order of their arrival, which only PostgreSQL keeps.
  const bool counts_rows = !call->winagg || (window.clause->frameOptions & FRAMEOPTION_ROWS) != 0;
  if (counts_rows && window.order.empty() &&
      (window.clause->partitionClause == NIL || has_sorted_subquery(query_))) {
    refuse("a window without ORDER BY");
  }
  const ir::Expr definition = ir::call("($0$1)", {window.partition, framed(window)});
  Call plain{context(), call->wintype, call->inputcollid};
  for (const Node* argument : pg::items<Node>(call->args))
    plain.arguments.push_back(translate_expression(below(), argument));
  const ir::Expr filter =
      call->aggfilter != nullptr
          ? ir::call(" FILTER (WHERE $0)", {translate_expression(below(), call->aggfilter).sql})
          : ir::call("");
  const Over over = [&](std::string_view function, std::vector<ir::Expr> arguments) {
    return lift(ir::call("$0$1 OVER $2", {ir::call(fmt("{}($*)", function), std::move(arguments)),
                                          filter, definition}));
  };
  if (!call->winagg) return window_function(call->winfnoid, plain, over);

  const auto rule = allow_list().aggregates.find(call->winfnoid);
  if (rule == allow_list().aggregates.end()) refuse_function(call->winfnoid);
  const auto apply = [&](std::string_view function, ir::Expr argument) {
    // The engine's windows hand an extension's aggregate states that its C API cannot address.
    if (function.starts_with("tarn_")) refuse("this aggregate over a window");
    return over(function, {std::move(argument)});
  };
  return rule->second({std::move(plain), false, apply});
}

}  // namespace tarn::translate
