#include "translate/from_clause.h"

#include "history/scan_point.h"
#include "pg/nodes.h"
#include "pg/scopes.h"
#include "translate/comparisons.h"
#include "translate/query_level.h"
#include "translate/tables.h"

namespace tarn::translate {
namespace {

// `a.x <> b.x` keeps nearly every pair, but the engine takes it for a good way to join a and b.
bool is_inequality_of_two_tables(Node* conjunct) {
  if (!IsA(conjunct, OpExpr)) return false;
  std::set<int> tables;
  const bool is_correlated = pg::any_node(conjunct, [&](Node* node, int /*depth*/) {
    if (IsA(node, Var)) tables.insert(pg::as<Var>(node)->varno);
    return IsA(node, SubLink) || (IsA(node, Var) && pg::as<Var>(node)->varlevelsup > 0);
  });
  return !is_correlated && tables.size() > 1 &&
         comparison_of(pg::as<OpExpr>(conjunct)->opno) == Comparison::NotEqual;
}

// Whether a query passes on the order in which its FROM gives rows.
bool passes_order_on(const Query& query) {
  const List* items = query.jointree->fromlist;
  return list_length(items) == 1 && !IsA(linitial(items), JoinExpr) && !is_grouped(query) &&
         query.distinctClause == NIL;
}

ir::JoinKind kind_of(JoinType type) {
  switch (type) {
    case JOIN_INNER:
      return ir::JoinKind::Inner;
    case JOIN_LEFT:
      return ir::JoinKind::Left;
    case JOIN_RIGHT:
      return ir::JoinKind::Right;
    default:
      return ir::JoinKind::Full;
  }
}

}  // namespace

FromClause::FromClause(Context& context, const Query* query, Scope* outer, FromClause* outer_from)
    : Scope(context), query_(query), outer_(outer), outer_from_(outer_from) {}

void FromClause::translate(ir::Select& select) {
  in_stage(Stage::From, nullptr, [&] {
    for (Node* item : pg::items<Node>(query_->jointree->fromlist))
      select.from.push_back(source(item));
  });
  if (select.from.size() > 1) context().work.insert(Work::Join);
  select.where = conditions(query_->jointree->quals, {}, Stage::Where);
  if (!select.where.empty()) context().work.insert(Work::Filter);
}

std::unique_ptr<Subselect> FromClause::subselect(const Query* query) {
  return std::make_unique<QueryLevel>(context(), query, this, this);
}

bool FromClause::is_derived_table() const {
  return outer_from_ != nullptr &&
         std::ranges::contains(pg::items<RangeTblEntry>(outer_from_->query_->rtable), query_,
                               &RangeTblEntry::subquery);
}

Value FromClause::variable(const Var* variable) {
  if (variable->varlevelsup > 0) {
    if (outer_ == nullptr) refuse("a column of an outer query");
    Var nearer = *variable;
    --nearer.varlevelsup;
    const Value value = outer_->variable(&nearer);
    return value.with(value.sql);  // conditions in here say nothing of the rows out there
  }
  if (variable->varattno <= 0) refuse("a system column or whole row");
  const RangeTblEntry* entry = rt_fetch(variable->varno, query_->rtable);
  if (entry->rtekind != RTE_JOIN && !items_.contains(variable->varno))
    refuse("a LATERAL reference");
  Value value =
      entry->rtekind == RTE_JOIN
          ? translate_expression(*this, list_nth(entry->joinaliasvars, variable->varattno - 1))
          : items_.at(variable->varno).column(variable);
  if (value.origin && variable->varnullingrels != nullptr) value.origin->is_null_extended = true;
  return value;
}

ir::SourcePtr FromClause::source(Node* node) {
  pg::check_stack();
  if (IsA(node, JoinExpr)) return join(*pg::as<JoinExpr>(node));
  if (!IsA(node, RangeTblRef)) refuse("this kind of FROM item");
  return in_stage(Stage::From, node, [&] { return entry(pg::as<RangeTblRef>(node)->rtindex); });
}

ir::SourcePtr FromClause::entry(int index) {
  const RangeTblEntry& entry = *rt_fetch(index, query_->rtable);
  if (entry.rtekind == RTE_CTE) return common_table(index);
  if (entry.tablesample != nullptr && history::point_argument(entry) == nullptr)
    refuse("TABLESAMPLE");
  const bool is_supplied = context().environment.is_supplied(entry);
  if (is_supplied || entry.rtekind == RTE_RELATION) return table(index, is_supplied);
  if (entry.rtekind != RTE_SUBQUERY) refuse("a volatile or LATERAL function in FROM");
  const auto inner =
      std::make_shared<QueryLevel>(context(), entry.subquery, this, this, passes_order_on(*query_));
  if (entry.security_barrier) context().security_barriers.push_back(inner->select());
  return derived(index, inner);
}

ir::SourcePtr FromClause::join(const JoinExpr& node) {
  context().work.insert(Work::Join);
  const size_t first = context().scans.size();
  ir::Join joined{kind_of(node.jointype), source(node.larg)};
  const size_t middle = context().scans.size();
  joined.right = source(node.rarg);
  const size_t end = context().scans.size();

  // The rows that an outer join preserves do not have to meet its condition.
  const bool keeps_left = node.jointype == JOIN_LEFT || node.jointype == JOIN_FULL;
  const bool keeps_right = node.jointype == JOIN_RIGHT || node.jointype == JOIN_FULL;
  const Filterable scans{keeps_left ? middle : first, keeps_right ? middle : end};
  if (node.jointype != JOIN_INNER && node.quals != nullptr &&
      pg::any_node(node.quals, [](Node* part, int /*depth*/) {
        return IsA(part, SubLink) || (IsA(part, Var) && pg::as<Var>(part)->varlevelsup > 0);
      })) {
    throw Refusal{"a subquery or outer column in the condition of an outer join", Stage::From,
                  node.quals};
  }
  joined.conditions = conditions(node.quals, scans, Stage::From);
  return std::make_shared<ir::Source>(0, std::move(joined));
}

ir::SourcePtr FromClause::table(int index, bool is_supplied) {
  const RangeTblEntry* entry = rt_fetch(index, query_->rtable);
  const int scan = static_cast<int>(context().scans.size());
  const int alias = context().new_alias();
  context().scans.push_back({query_, index, is_supplied});
  const auto stored = [=, this](const Var* variable) {
    if (pg::call(get_typtype, variable->vartype) == TYPTYPE_PSEUDO)
      refuse("a column of a pseudo-type");
    if (!is_supplied && pg::call(get_attgenerated, entry->relid, variable->varattno) ==
                            ATTRIBUTE_GENERATED_VIRTUAL) {
      refuse("a virtual generated column");
    }
    context().scans[scan].columns.insert(variable->varattno);
    Value value = stored_column(ir::column(alias, variable->varattno),
                                Codec::of(variable->vartype, variable->vartypmod),
                                context().environment.stats(entry, variable->varattno));
    value.origin = {scan, variable->varattno};
    return value;
  };
  items_[index] = {stored, scan};
  auto rows = std::make_shared<ir::Source>(alias, ir::Table{scan, entry->relid});
  if (is_supplied || entry->securityQuals == NIL) return rows;

  // Row-level security. No condition of the user's may reach PostgreSQL's part of the rows.
  items_[index].scan.reset();
  const auto allowed = std::make_shared<ir::Select>(ir::Select{.from = {rows}});
  for (Node* policy : pg::items<Node>(entry->securityQuals)) {
    allowed->where.append_range(conditions(policy, {}, Stage::From));
  }
  context().security_barriers.push_back(allowed);
  const int outer_alias = context().new_alias();
  items_[index].column = [=](const Var* variable) {
    return pass_through(*allowed, outer_alias, stored(variable));
  };
  return std::make_shared<ir::Source>(outer_alias, allowed);
}

ir::SourcePtr FromClause::derived(int index, const std::shared_ptr<Subselect>& subselect) {
  const int alias = context().new_alias();
  items_[index] = {
      [=](const Var* variable) { return subselect->column(variable->varattno, alias); }};
  return std::make_shared<ir::Source>(alias, subselect->select());
}

ir::SourcePtr FromClause::common_table(int index) {
  const RangeTblEntry& entry = *rt_fetch(index, query_->rtable);
  FromClause* owner = this;
  for (Index up = 0; up < entry.ctelevelsup && owner != nullptr; ++up) owner = owner->outer_from_;
  if (owner == nullptr) refuse("a WITH query of an outer statement");
  const auto definitions = pg::items<CommonTableExpr>(owner->query_->cteList);
  const auto found =
      std::ranges::find(definitions, std::string_view(entry.ctename), &CommonTableExpr::ctename);
  const CommonTableExpr& definition = **found;
  if (definition.cterecursive) refuse("WITH RECURSIVE");
  const auto* body = pg::as<Query>(definition.ctequery);
  // With no outer scope, a correlated WITH query is refused.
  const auto translated = [&] {
    return std::make_shared<QueryLevel>(context(), body, nullptr, owner,
                                        definition.cterefcount > 1 || passes_order_on(*query_));
  };
  if (definition.cterefcount == 1) return derived(index, translated());

  const int place = static_cast<int>(found - definitions.begin());
  if (!owner->with_queries_.contains(place)) {
    const std::shared_ptr<Subselect> level = translated();
    owner->with_queries_[place] = level;
    (*owner->shared_)[place] = {context().new_alias(), level->select()};
  }
  const std::shared_ptr<Subselect> level = owner->with_queries_.at(place);
  const int number = owner->shared_->at(place).first;
  const int alias = context().new_alias();
  items_[index] = {[=](const Var* variable) {
    const Value value = level->column(variable->varattno, alias);
    return value.with(value.sql);  // its other readers may want the rows that this one rejects
  }};
  return std::make_shared<ir::Source>(alias, ir::CommonTable{number});
}

// The table that a condition can be applied to before any join.
const FromClause::Item* FromClause::only_table_of(Node* conjunct) const {
  int table = 0;
  const bool needs_more = pg::any_node(conjunct, [&](Node* node, int /*depth*/) {
    if (!IsA(node, Var)) return IsA(node, SubLink) || IsA(node, Aggref);
    const Var& variable = *pg::as<Var>(node);
    const int previous = std::exchange(table, variable.varno);
    return variable.varlevelsup > 0 || variable.varnullingrels != nullptr ||
           variable.varattno <= 0 || (previous != 0 && previous != table);
  });
  if (needs_more || !items_.contains(table) || pg::call(contain_volatile_functions, conjunct)) {
    return nullptr;
  }
  return &items_.at(table);
}

std::vector<ir::Expr> FromClause::conditions(Node* all, Filterable scans, Stage stage) {
  std::vector<ir::Expr> translated;
  for (Node* conjunct : pg::conjuncts(all)) {
    const auto value = in_stage(stage, conjunct, [&] { return condition(conjunct, scans); });
    if (!value) continue;
    const bool must_hide = stage == Stage::Where && is_inequality_of_two_tables(conjunct);
    translated.push_back(must_hide ? ir::call("coalesce($0, false)", {value->sql}) : value->sql);
    if (value->is_false()) break;  // as PostgreSQL does, before the rest can fail
  }
  return translated;
}

// Nothing if PostgreSQL applies it.
std::optional<Value> FromClause::condition(Node* conjunct, Filterable scans) {
  const auto is_filterable = [&](size_t scan) { return scan >= scans.first && scan < scans.end; };
  const Item* item = only_table_of(conjunct);
  if (item != nullptr && item->scan && is_filterable(*item->scan)) {
    Scan& scan = context().scans[*item->scan];
    scan.own_conditions.push_back(conjunct);
    if (scan.is_supplied) return std::nullopt;
  }
  const pg::Assignment in_filter(context().is_in_filter, true);
  Value value = translate_expression(*this, conjunct);
  for (const auto& [scan, implied] : value.implies) {
    if (is_filterable(scan)) context().scans[scan].pruning.parts.push_back(implied);
  }
  return value;
}

}  // namespace tarn::translate
