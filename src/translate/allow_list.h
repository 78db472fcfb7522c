// The functions that the engine computes exactly as PostgreSQL does, by OID. Operators are looked
// up by their function. tests/test_allow_list.py compares every entry with PostgreSQL.
#pragma once

#include "translate/value.h"

namespace tarn::translate {

// All listed functions are strict, and a rule never sees a constant NULL.
struct Call {
  Context& context;
  Oid result_type;
  Oid collation;
  std::vector<Value> arguments;

  [[nodiscard]] const Value& operator[](size_t index) const { return arguments[index]; }
};

// No query lives long enough to count more rows.
inline constexpr Bounds kRowCounts{0, 1e14};

struct AggregateCall : Call {
  bool is_distinct;
  // Adds `function(argument)` to the query, with the call's DISTINCT and FILTER.
  std::function<ir::Expr(std::string_view function, ir::Expr argument)> apply;
};

// A rule may still refuse, for the arguments at hand.
using Rule = std::function<Value(const Call&)>;
using AggregateRule = std::function<Value(const AggregateCall&)>;

struct AllowList {
  std::unordered_map<Oid, Rule> functions;
  std::unordered_map<Oid, Comparison> comparisons;
  std::unordered_map<Oid, AggregateRule> aggregates;

  void add(std::initializer_list<Oid> oids, const Rule& rule) {
    for (const Oid oid : oids) functions.emplace(oid, rule);
  }
  void add_aggregates(std::initializer_list<Oid> oids, const AggregateRule& rule) {
    for (const Oid oid : oids) aggregates.emplace(oid, rule);
  }
};

[[nodiscard]] const AllowList& allow_list();
[[nodiscard]] std::set<Oid> allowed_functions();

[[nodiscard]] Value call_function(Oid function, const Call& call);
[[noreturn]] void refuse_function(Oid function);

// concat and concat_ws, which are not strict and so not listed.
[[nodiscard]] Value concatenate_all(const Call& call, bool has_separator);

// Each is in the file of its subject.
void allow_comparisons(AllowList& list);
void allow_integer_functions(AllowList& list);
void allow_decimal_functions(AllowList& list);
void allow_float_functions(AllowList& list);
void allow_text_functions(AllowList& list);
void allow_date_functions(AllowList& list);
void allow_date_formats(AllowList& list);
void allow_interval_functions(AllowList& list);
void allow_regex_functions(AllowList& list);
void allow_jsonb_functions(AllowList& list);
void allow_aggregates(AllowList& list);
void allow_statistics(AllowList& list);

}  // namespace tarn::translate
