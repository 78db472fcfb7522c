#include "pushdown/first_rows.h"

#include "convert/bucketing.h"
#include "pushdown/bucket_bounds.h"
#include "pushdown/query_trees.h"

namespace tarn::pushdown {
namespace {

constexpr std::array<Oid, 6> kOrderedTypes{INT2OID, INT4OID,      INT8OID,
                                           DATEOID, TIMESTAMPOID, TIMESTAMPTZOID};

// All tries together then cost a third more than the last.
constexpr int64_t kGrowth = 4;

bool is_plain_top_n(const Query& query) {
  return query.sortClause != NIL && query.limitCount != nullptr &&
         query.limitOption == LIMIT_OPTION_COUNT && query.setOperations == nullptr &&
         query.groupingSets == NIL && !query.hasWindowFuncs && !query.hasDistinctOn &&
         !query.hasTargetSRFs;
}

// Null for anything but a column of this query, and for one that an outer join can make NULL.
const Var* own_column(const void* expression) {
  const auto* column = pg::as<Var>(expression);
  return IsA(expression, Var) && column->varlevelsup == 0 && column->varattno > 0 &&
                 column->varnullingrels == nullptr
             ? column
             : nullptr;
}

// Moves the start of the order to where the condition lets it be. `sign` is -1 if it descends.
Int128 start_within(const Condition& condition, int column, int sign, Int128 start) {
  if (condition.test == Condition::Test::All) {
    for (const Condition& part : condition.parts) start = start_within(part, column, sign, start);
  }
  if (condition.test != Condition::Test::Compare || condition.column != column) return start;
  const Comparison comparison = sign < 0 ? mirrored(condition.comparison) : condition.comparison;
  const bool is_start =
      comparison == Comparison::Greater || comparison == Comparison::GreaterOrEqual;
  return is_start ? std::max(start, sign * std::get<Int128>(condition.value)) : start;
}

}  // namespace

std::optional<LeadingKey> LeadingKey::of(const Query* query) {
  if (!is_plain_top_n(*query)) return std::nullopt;
  LeadingKey found;
  found.query_ = query;
  auto* order = pg::nth<SortGroupClause>(query->sortClause, 0);
  found.order_ = order;
  found.key_ = pg::call(get_sortgroupclause_tle, order, query->targetList)->expr;
  if (const Var* column = own_column(found.key_)) {
    const RangeTblEntry* entry = rt_fetch(column->varno, query->rtable);
    if (entry->rtekind == RTE_GROUP)
      found.key_ = pg::nth<Expr>(entry->groupexprs, column->varattno - 1);
  }
  const List* bucket = bucket_arguments(pg::as<Node>(found.key_));
  found.column_ = own_column(bucket != NIL ? lsecond(bucket) : found.key_);
  if (found.column_ == nullptr || !std::ranges::contains(kOrderedTypes, found.column_->vartype))
    return std::nullopt;
  found.table_ = rt_fetch(found.column_->varno, query->rtable);
  if (found.table_->rtekind != RTE_RELATION || found.table_->securityQuals != NIL)
    return std::nullopt;
  if (bucket == NIL) return found;
  const Const* any = pg::call(makeNullConst, found.column_->vartype, -1, InvalidOid);
  return implied_by_bucket(found.condition(any)).empty() ? std::nullopt : std::optional(found);
}

std::vector<Scalar> LeadingKey::cutoffs(TableSource& source, const Condition& pruning,
                                        int64_t rows) const {
  const ColumnStats all = source.stats(column_->varattno);
  if (all.has_irregular || !all.min || !all.max || (order_->nulls_first && all.nulls > 0))
    return {};

  // Negated for a descending order, so that the start of the order is lowest.
  struct Extent {
    Int128 near;
    Int128 far;
    int64_t rows;
  };
  const int sign = order_->reverse_sort ? -1 : 1;
  std::vector<Extent> files;
  int64_t total = 0;
  for (const ColumnStats& file : source.stats_by_file(column_->varattno, pruning)) {
    if (!file.has_values()) continue;
    const Int128 low = sign * std::get<Int128>(*file.min);
    const Int128 high = sign * std::get<Int128>(*file.max);
    files.push_back({std::min(low, high), std::max(low, high), file.rows});
    total += file.rows;
  }
  std::ranges::sort(files, {}, &Extent::near);

  std::vector<Scalar> cutoffs;
  if (const auto reach = reach_of(rows); reach && !files.empty()) {
    const Int128 start = start_within(pruning, column_->varattno, sign, files.front().near);
    if (*reach * kGrowth < files.front().far - start) cutoffs.emplace_back(sign * (start + *reach));
  }
  while (!files.empty()) {
    Int128 cutoff = files.front().far;
    int64_t enough = 0;
    for (auto next = files.begin(); next != files.end() && enough < rows; ++next) {
      cutoff = std::max(cutoff, next->far);
      enough += next->rows;
    }
    int64_t read = 0;
    for (const Extent& file : files) read += file.near <= cutoff ? file.rows : 0;
    if (read > total / 2) break;
    cutoffs.emplace_back(sign * cutoff);
    rows = read * kGrowth;
  }
  return cutoffs;
}

// With groups by a bucket, each bucket that has a row gives at least one.
std::optional<Int128> LeadingKey::reach_of(int64_t rows) const {
  const List* bucket = bucket_arguments(pg::as<Node>(key_));
  if (bucket == NIL || query_->groupClause == NIL || column_->vartype == DATEOID)
    return std::nullopt;
  const auto* width = pg::nth<Const>(bucket, 0);
  if (!IsA(width, Const) || width->constisnull) return std::nullopt;
  const Interval& length = *DatumGetIntervalP(width->constvalue);
  const Int128 microseconds = (Int128{length.day} * USECS_PER_DAY) + length.time;
  if (length.month != 0 || microseconds <= 0 || microseconds > PG_INT64_MAX / rows)
    return std::nullopt;
  return microseconds * rows;
}

// `key <= cutoff` for an ascending order.
Node* LeadingKey::condition(const Const* cutoff) const {
  return pg::call([&] {
    const Oid test = get_negator(get_commutator(order_->sortop));
    auto* made = pg::as<OpExpr>(
        make_opclause(test, BOOLOID, false, key_, pg::as<Expr>(cutoff), InvalidOid, InvalidOid));
    set_opfuncid(made);
    return pg::as<Node>(made);
  });
}

const Query* LeadingKey::narrowed(const Scalar& cutoff) const {
  const Codec codec = Codec::of(column_->vartype, column_->vartypmod);
  Column value(codec.type);
  value.append_integer(std::get<Int128>(cutoff));
  Node* added = condition(pg::call([&] {
    return makeConst(column_->vartype, -1, InvalidOid, codec.shape.length, codec.decode(value, 0),
                     false, true);
  }));
  std::vector<Node*> conditions = pg::conjuncts(query_->jointree->quals);
  conditions.append_range(implied_by_bucket(added));
  conditions.push_back(added);
  Query* query = shallow_copy(query_);
  query->jointree = pg::call(makeFromExpr, query_->jointree->fromlist, pg::conjunction(conditions));
  return query;
}

}  // namespace tarn::pushdown
