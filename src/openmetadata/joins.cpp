// Finds the equalities between plain columns of two relations, and what a query's text names.
//
// It runs as the server's own code does, so it owns nothing with a destructor.
#include "openmetadata/facts.h"

#include "pg/nodes.h"
#include "pg/plain_tables.h"

namespace tarn::openmetadata {
namespace {

// A query within those that enclose it.
struct Level {
  Query* query;
  const Level* outer;

  [[nodiscard]] const Level* above(Index levels) const {
    const Level* level = this;
    for (; levels > 0 && level != nullptr; --levels) level = level->outer;
    return level;
  }
};

struct Column {
  Oid relation;
  AttrNumber number;
};

std::optional<Column> origin_of(Node* expression, const Level& level);

std::optional<Column> origin_of_output(Query* query, AttrNumber number, const Level* outer) {
  if (query->commandType != CMD_SELECT || query->setOperations != nullptr) return std::nullopt;
  const TargetEntry* output = get_tle_by_resno(query->targetList, number);
  if (output == nullptr) return std::nullopt;
  return origin_of(pg::as<Node>(output->expr), {query, outer});
}

std::optional<Column> origin_in_cte(const RangeTblEntry& entry, AttrNumber number,
                                    const Level* owner) {
  if (owner == nullptr || entry.self_reference) return std::nullopt;
  for (const auto* cte : pg::items<CommonTableExpr>(owner->query->cteList)) {
    if (strcmp(cte->ctename, entry.ctename) == 0)
      return origin_of_output(pg::as<Query>(cte->ctequery), number, owner);
  }
  return std::nullopt;
}

// Subqueries hand a column on. A view is an entity, and has columns of its own.
std::optional<Column> origin_of(Node* expression, const Level& level) {
  check_stack_depth();
  expression = strip_implicit_coercions(expression);
  if (expression == nullptr || !IsA(expression, Var)) return std::nullopt;
  const Var& var = *pg::as<Var>(expression);
  const Level* home = level.above(var.varlevelsup);
  if (home == nullptr || var.varattno <= 0) return std::nullopt;
  const RangeTblEntry& entry = *rt_fetch(var.varno, home->query->rtable);
  if (OidIsValid(entry.relid)) return Column{entry.relid, var.varattno};
  switch (entry.rtekind) {
    case RTE_SUBQUERY:
      return origin_of_output(entry.subquery, var.varattno, home);
    case RTE_CTE:
      return origin_in_cte(entry, var.varattno, home->above(entry.ctelevelsup));
    case RTE_JOIN:
      return origin_of(pg::nth<Node>(entry.joinaliasvars, var.varattno - 1), *home);
    case RTE_GROUP:
      return origin_of(pg::nth<Node>(entry.groupexprs, var.varattno - 1), *home);
    default:
      return std::nullopt;
  }
}

void add_equalities(Node* condition, const Level& level, List*& facts) {
  if (condition == nullptr) return;
  check_stack_depth();
  if (is_andclause(condition) || is_orclause(condition)) {
    for (Node* part : pg::items<Node>(pg::as<BoolExpr>(condition)->args))
      add_equalities(part, level, facts);
  }
  if (!IsA(condition, OpExpr) || list_length(pg::as<OpExpr>(condition)->args) != 2) return;
  const auto left = origin_of(get_leftop(condition), level);
  const auto right = left ? origin_of(get_rightop(condition), level) : std::nullopt;
  if (!right || left->relation == right->relation) return;
  if (get_oprrest(pg::as<OpExpr>(condition)->opno) != F_EQSEL) return;
  facts = lappend(facts, pack({left->relation, Fact::Kind::Joins, left->number}));
  facts = lappend(facts, pack({right->relation, Fact::Kind::JoinedTo, right->number}));
}

void add_joins_in(Node* from, const Level& level, List*& facts) {
  if (from == nullptr) return;
  check_stack_depth();
  if (IsA(from, FromExpr)) {
    add_equalities(pg::as<FromExpr>(from)->quals, level, facts);
    for (Node* item : pg::items<Node>(pg::as<FromExpr>(from)->fromlist))
      add_joins_in(item, level, facts);
  } else if (IsA(from, JoinExpr)) {
    const auto* join = pg::as<JoinExpr>(from);
    add_equalities(join->quals, level, facts);
    add_joins_in(join->larg, level, facts);
    add_joins_in(join->rarg, level, facts);
  }
}

void add_joins_of(const Level& level, List*& facts) {
  add_equalities(level.query->mergeJoinCondition, level, facts);
  add_joins_in(pg::as<Node>(level.query->jointree), level, facts);
}

struct Search {
  const Level* level;
  List* facts;
};

bool search_queries(Node* node, void* context) {
  if (node == nullptr) return false;
  if (!IsA(node, Query)) return expression_tree_walker_impl(node, search_queries, context);
  auto& search = *static_cast<Search*>(context);
  const Level level{pg::as<Query>(node), search.level};
  const auto add = [&](Fact fact) { search.facts = lappend(search.facts, pack(fact)); };
  for (const auto* use : pg::items<RTEPermissionInfo>(level.query->rteperminfos)) {
    if (OidIsValid(use->checkAsUser) || !is_tracked(use->relid)) continue;
    add({use->relid, Fact::Kind::Mentions});
    for_columns_read(*use, add);
  }
  add_joins_of(level, search.facts);
  search.level = &level;
  query_tree_walker_impl(level.query, search_queries, context, 0);
  search.level = level.outer;
  return false;
}

}  // namespace

[[gnu::hot]] List* find_before_planning(Query* query) {
  Search search{};
  if (pg::has_subqueries(*query)) {
    search_queries(pg::as<Node>(query), &search);
  } else {
    add_joins_of({query, nullptr},
                 search.facts);  // the plan has every table of the outermost level
  }
  return search.facts;
}

}  // namespace tarn::openmetadata
