// Finds the equalities between plain columns of two relations, and what a query's text names.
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

  auto operator<=>(const Column&) const = default;
};

using Pairs = std::set<std::pair<Column, Column>>;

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
  pg::call(check_stack_depth);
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

void add_equalities(Node* condition, const Level& level, Pairs& pairs) {
  if (condition == nullptr) return;
  pg::call(check_stack_depth);
  if (is_andclause(condition) || is_orclause(condition)) {
    for (Node* part : pg::items<Node>(pg::as<BoolExpr>(condition)->args))
      add_equalities(part, level, pairs);
  }
  if (!IsA(condition, OpExpr) || list_length(pg::as<OpExpr>(condition)->args) != 2) return;
  const auto left = origin_of(get_leftop(condition), level);
  const auto right = left ? origin_of(get_rightop(condition), level) : std::nullopt;
  if (!right || left->relation == right->relation) return;
  if (pg::call(get_oprrest, pg::as<OpExpr>(condition)->opno) == F_EQSEL)
    pairs.insert(std::minmax(*left, *right));
}

void add_joins_in(Node* from, const Level& level, Pairs& pairs) {
  if (from == nullptr) return;
  pg::call(check_stack_depth);
  if (IsA(from, FromExpr)) {
    add_equalities(pg::as<FromExpr>(from)->quals, level, pairs);
    for (Node* item : pg::items<Node>(pg::as<FromExpr>(from)->fromlist))
      add_joins_in(item, level, pairs);
  } else if (IsA(from, JoinExpr)) {
    const auto* join = pg::as<JoinExpr>(from);
    add_equalities(join->quals, level, pairs);
    add_joins_in(join->larg, level, pairs);
    add_joins_in(join->rarg, level, pairs);
  }
}

void add_facts_of(Query* query, const Level* outer, std::vector<Fact>& mentions, Pairs& pairs) {
  for (const auto* use : pg::items<RTEPermissionInfo>(query->rteperminfos)) {
    if (OidIsValid(use->checkAsUser) || !is_tracked(use->relid)) continue;
    mentions.push_back({use->relid, Fact::Kind::Mentions});
    append_columns_read(*use, mentions);
  }
  const Level level{query, outer};
  add_equalities(query->mergeJoinCondition, level, pairs);
  add_joins_in(pg::as<Node>(query->jointree), level, pairs);
  if (!pg::has_subqueries(*query)) return;
  std::ignore = pg::any_node(query, [&](Node* node, int depth) {
    if (depth == 0 && IsA(node, Query) && pg::as<Query>(node) != query)
      add_facts_of(pg::as<Query>(node), &level, mentions, pairs);
    return false;
  });
}

}  // namespace

std::vector<Fact> find_before_planning(Query* query) {
  std::vector<Fact> facts;
  Pairs pairs;
  add_facts_of(query, nullptr, facts, pairs);
  for (const auto& [left, right] : pairs) {
    facts.push_back({left.relation, Fact::Kind::Joins, left.number});
    facts.push_back({right.relation, Fact::Kind::JoinedTo, right.number});
  }
  return facts;
}

}  // namespace tarn::openmetadata
