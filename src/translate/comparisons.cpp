#include "translate/comparisons.h"

#include "base/text.h"
#include "pg/guard.h"
#include "translate/allow_list.h"
#include "translate/collations.h"
#include "translate/dates.h"
#include "translate/decimals.h"

namespace tarn::translate {
namespace {

bool is_instant(Type type) {
  return type.is(Kind::Date) || type.is(Kind::Timestamp) || type.is(Kind::TimestampTz);
}

std::map<int, Condition> implied_by(const Value& column, Comparison comparison,
                                    const Value& bound) {
  if (!column.origin || !bound.constant) return {};
  if (const auto* number = std::get_if<double>(&*bound.constant); number && std::isnan(*number)) {
    return {};
  }
  return {{column.origin->scan,
           {Condition::Test::Compare, column.origin->column, comparison, *bound.constant}}};
}

// The engine turns an equality of date_trunc() and a constant into a range, or into a plain false
// that forgets NULL. It does the like to a cast to date, and fails if the day has no timestamp.
bool has_unsound_equality(const Value& varying, const Value& fixed) {
  constexpr int kDaysOfTimestamps = 100'000'000;
  if (varying.origin || !fixed.constant) return false;
  return fixed.type().is(Kind::Timestamp) ||
         (fixed.type().is(Kind::Date) &&
          magnitude(std::get<Int128>(*fixed.constant)) > kDaysOfTimestamps);
}

ir::Expr comparison_sql(Comparison comparison, const Value& a, const Value& b) {
  if (has_unsound_equality(a, b) || has_unsound_equality(b, a)) {
    if (comparison == Comparison::Equal) return ir::call("($0 >= $1 AND $0 <= $1)", {a.sql, b.sql});
    if (comparison == Comparison::NotEqual) return ir::call("($0 < $1 OR $0 > $1)", {a.sql, b.sql});
  }
  if (comparison == Comparison::NotEqual) return differs("<>", a.sql, b.sql);
  return ir::call(fmt("($0 {} $1)", symbol_of(comparison)), {a.sql, b.sql});
}

Value connect(std::span<const Value> conditions, const char* word, const char* when_empty) {
  if (conditions.empty()) return boolean(ir::call(when_empty));
  const auto places = std::views::iota(size_t{0}, conditions.size());
  const auto place = [](size_t i) { return fmt("${}", i); };
  return boolean(
      ir::call(fmt("({})", join(places, word, place)),
               conditions | std::views::transform(&Value::sql) | std::ranges::to<std::vector>()));
}

}  // namespace

std::optional<Comparison> comparison_of(Oid operator_oid) {
  const auto found = allow_list().comparisons.find(pg::call(get_opcode, operator_oid));
  return found != allow_list().comparisons.end() ? std::optional(found->second) : std::nullopt;
}

Comparison require_comparison(Oid operator_oid) {
  if (const auto comparison = comparison_of(operator_oid)) return *comparison;
  refuse_function(pg::call(get_opcode, operator_oid));
}

std::string_view symbol_of(Comparison comparison) {
  constexpr std::array kSymbols{"<", "<=", "=", ">=", ">", "<>"};
  return kSymbols[std::to_underlying(comparison)];
}

void make_comparable(Context& context, Comparison comparison, Oid collation,
                     std::span<Value> values) {
  const Value& first = values.front();
  if (first.codec.shape.type == NUMERICOID) {
    unify_decimals(context, values);
  } else if (is_instant(first.type())) {
    unify_instants(context, values);
  } else if (first.type().is(Kind::Text)) {
    require_deterministic(collation);
    if (comparison != Comparison::Equal && comparison != Comparison::NotEqual) {
      require_byte_order(collation);
    }
  }
}

Value comparable(Context& context, Comparison comparison, Oid collation, Value value) {
  make_comparable(context, comparison, collation, {&value, 1});
  return value;
}

Value compare(Context& context, Comparison comparison, Oid collation, Value left, Value right) {
  if (comparison != Comparison::Equal && comparison != Comparison::NotEqual &&
      is_linguistic(left, collation)) {
    return boolean(ir::call(fmt("(tarn_compare_text($*) {} 0)", symbol_of(comparison)),
                            {left.sql, right.sql, collation_order(collation)}));
  }
  std::array operands{std::move(left), std::move(right)};
  make_comparable(context, comparison, collation, operands);
  const auto& [a, b] = operands;
  Value result = boolean(comparison_sql(comparison, a, b));
  result.implies = implied_by(a, comparison, b);
  result.implies.merge(implied_by(b, mirrored(comparison), a));
  return result;
}

// Where a subquery joins by this test of two bare columns, the engine's rewrite takes NULL for a
// value, or stops halfway and leaves the test inverted. A call around either keeps it from trying.
ir::Expr differs(std::string_view symbol, const ir::Expr& left, const ir::Expr& right) {
  const bool has_literal = std::holds_alternative<ir::Literal>(left->what) ||
                           std::holds_alternative<ir::Literal>(right->what);
  return ir::call(fmt("({} {} $1)", has_literal ? "$0" : "greatest($0)", symbol), {left, right});
}

Value boolean(ir::Expr sql) {
  static const Codec kCodec = Codec::of(BOOLOID, -1);
  return {.sql = std::move(sql), .codec = kCodec};
}

Value all_of(std::span<const Value> conditions) {
  Value result = connect(conditions, " AND ", "true");
  for (const Value& condition : conditions) {
    for (const auto& [scan, implied] : condition.implies)
      result.implies[scan].parts.push_back(implied);
  }
  return result;
}

Value any_of(std::span<const Value> conditions) {
  Value result = connect(conditions, " OR ", "false");
  if (conditions.empty()) return result;
  for (const int scan : conditions.front().implies | std::views::keys) {
    Condition any{Condition::Test::Any};
    for (const Value& condition : conditions) {
      if (condition.implies.contains(scan)) any.parts.push_back(condition.implies.at(scan));
    }
    if (any.parts.size() == conditions.size()) result.implies.emplace(scan, std::move(any));
  }
  return result;
}

void allow_comparisons(AllowList& list) {
  const auto allow = [&](const std::array<Oid, 6>& in_order_of_comparison) {
    for (uint8_t i = 0; const Oid oid : in_order_of_comparison) {
      list.comparisons.emplace(oid, static_cast<Comparison>(i++));
    }
  };
#define TARN_SIX(PREFIX, SUFFIX)                                                         \
  allow({PREFIX##LT##SUFFIX, PREFIX##LE##SUFFIX, PREFIX##EQ##SUFFIX, PREFIX##GE##SUFFIX, \
         PREFIX##GT##SUFFIX, PREFIX##NE##SUFFIX})
  TARN_SIX(F_BOOL, );
  TARN_SIX(F_INT2, );
  TARN_SIX(F_INT4, );
  TARN_SIX(F_INT8, );
  TARN_SIX(F_INT24, );
  TARN_SIX(F_INT28, );
  TARN_SIX(F_INT42, );
  TARN_SIX(F_INT48, );
  TARN_SIX(F_INT82, );
  TARN_SIX(F_INT84, );
  TARN_SIX(F_FLOAT4, );
  TARN_SIX(F_FLOAT8, );
  TARN_SIX(F_FLOAT48, );
  TARN_SIX(F_FLOAT84, );
  TARN_SIX(F_NUMERIC_, );
  TARN_SIX(F_BPCHAR, );
  TARN_SIX(F_BYTEA, );
  TARN_SIX(F_UUID_, );
  TARN_SIX(F_TIME_, );
  TARN_SIX(F_DATE_, );
  TARN_SIX(F_DATE_, _TIMESTAMP);
  TARN_SIX(F_DATE_, _TIMESTAMPTZ);
  TARN_SIX(F_TIMESTAMP_, );
  TARN_SIX(F_TIMESTAMP_, _DATE);
  TARN_SIX(F_TIMESTAMP_, _TIMESTAMPTZ);
  TARN_SIX(F_TIMESTAMPTZ_, );
  TARN_SIX(F_TIMESTAMPTZ_, _DATE);
  TARN_SIX(F_TIMESTAMPTZ_, _TIMESTAMP);
#undef TARN_SIX
  allow({F_TEXT_LT, F_TEXT_LE, F_TEXTEQ, F_TEXT_GE, F_TEXT_GT, F_TEXTNE});
  list.comparisons.emplace(F_ENUM_EQ, Comparison::Equal);
  list.comparisons.emplace(F_ENUM_NE, Comparison::NotEqual);
}

}  // namespace tarn::translate
