// Finds the equalities between plain columns of two relations, and what a query's text names.
#include "openmetadata/facts.h"

#include "pg/nodes.h"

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

void add_joins_of(Query* query, const Level* outer, Pairs& pairs) {
  const Level level{query, outer};
  add_equalities(query->mergeJoinCondition, level, pairs);
  std::ignore = pg::any_node(query, [&](Node* node, int depth) {
    if (depth == 0 && IsA(node, FromExpr))
      add_equalities(pg::as<FromExpr>(node)->quals, level, pairs);
    if (depth == 0 && IsA(node, JoinExpr))
      add_equalities(pg::as<JoinExpr>(node)->quals, level, pairs);
    if (depth == 0 && IsA(node, Query) && pg::as<Query>(node) != query)
      add_joins_of(pg::as<Query>(node), &level, pairs);
    return false;
  });
}

std::vector<Fact> mentions_in(Query* query) {
  std::vector<Fact> facts;
  std::ignore = pg::any_node(query, [&](Node* node, int /*depth*/) {
    if (!IsA(node, Query)) return false;
    for (const auto* use : pg::items<RTEPermissionInfo>(pg::as<Query>(node)->rteperminfos)) {
      if (OidIsValid(use->checkAsUser) ||
          pg::call(get_rel_persistence, use->relid) == RELPERSISTENCE_TEMP)
        continue;
      facts.push_back({use->relid, Fact::Kind::Mentions});
      for (int bit = -1; (bit = bms_next_member(use->selectedCols, bit)) >= 0;) {
        const auto column = static_cast<AttrNumber>(bit + FirstLowInvalidHeapAttributeNumber);
        if (column >= 0) facts.push_back({use->relid, Fact::Kind::Reads, column});
      }
    }
    return false;
  });
  return facts;
}

bool has_one_table(const Query& query) {
  return list_length(query.rtable) <= 1 && !query.hasSubLinks && query.cteList == NIL &&
         (query.rtable == NIL || pg::nth<RangeTblEntry>(query.rtable, 0)->subquery == nullptr);
}

}  // namespace

std::vector<Fact> find_before_planning(Query* query) {
  if (has_one_table(*query)) return {};
  Pairs pairs;
  add_joins_of(query, nullptr, pairs);
  std::vector<Fact> facts = mentions_in(query);
  for (const auto& [left, right] : pairs) {
    facts.push_back({left.relation, Fact::Kind::Joins, left.number});
    facts.push_back({right.relation, Fact::Kind::JoinedTo, right.number});
  }
  return facts;
}

}  // namespace tarn::openmetadata
