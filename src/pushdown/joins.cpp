#include "pushdown/joins.h"

#include "pushdown/query_trees.h"
#include "translate/tables.h"

namespace tarn::pushdown {
namespace {

using Tables = std::set<int>;

bool overlap(const Tables& a, const Tables& b) {
  return std::ranges::any_of(a, [&](int table) { return b.contains(table); });
}

// Calls `visit` for the joins, tables and conditions of a join tree, outside its subqueries.
void for_each_part(const void* tree, const std::function<void(Node*)>& visit) {
  static_cast<void>(pg::any_node(tree, [&](Node* node, int depth) {
    if (depth == 0) visit(node);
    return false;
  }));
}

// The range table entries of a join tree, with those of its joins.
Tables tables_under(const Node* tree) {
  Tables tables;
  for_each_part(tree, [&](Node* node) {
    if (IsA(node, RangeTblRef)) tables.insert(pg::as<RangeTblRef>(node)->rtindex);
    if (IsA(node, JoinExpr)) tables.insert(pg::as<JoinExpr>(node)->rtindex);
  });
  return tables;
}

// The side of an outer join whose rows all come through as they are.
Node** preserved_side(JoinExpr* join) {
  if (join->jointype == JOIN_LEFT) return &join->larg;
  return join->jointype == JOIN_RIGHT ? &join->rarg : nullptr;
}

Node* change_filters_in(Node* item, const std::function<Node*(Node*)>& change) {
  if (!IsA(item, JoinExpr)) return item;
  pg::check_stack();
  JoinExpr* join = shallow_copy(pg::as<JoinExpr>(item));
  if (join->jointype == JOIN_INNER) {
    join->larg = change_filters_in(join->larg, change);
    join->rarg = change_filters_in(join->rarg, change);
    join->quals = change(join->quals);
  } else if (Node** side = preserved_side(join)) {
    *side = change_filters_in(*side, change);
  }
  return pg::as<Node>(join);
}

// Without such a condition the engine could return far more rows than PostgreSQL would ever form.
bool is_join_key(const Node* conjunct) {
  if (!IsA(conjunct, OpExpr)) return false;
  const OpExpr& test = *pg::as<OpExpr>(conjunct);
  if (list_length(test.args) != 2) return false;
  const Tables left = tables_in(pg::nth<Node>(test.args, 0));
  const Tables right = tables_in(pg::nth<Node>(test.args, 1));
  return !left.empty() && !right.empty() && !overlap(left, right) &&
         pg::call(op_mergejoinable, test.opno, pg::type_of(linitial(test.args)));
}

class Isolator {
 public:
  Isolator(Query* query, const Node* refused) : query_(*query), refused_(refused) {}

  void run() {
    FromExpr* tree = regroup(query_.jointree->fromlist, pg::conjuncts(query_.jointree->quals), {});
    if (subqueries_.empty()) return;
    Query* outer = shallow_copy(&query_);
    outer->jointree = tree;
    outer->rtable = NIL;
    for (int index = 1; RangeTblEntry* entry : pg::items<RangeTblEntry>(query_.rtable)) {
      if (subquery_of(index++) != nullptr) entry = new_entry(RTE_RESULT);
      entry = shallow_copy(entry);
      entry->joinaliasvars = NIL;  // no column refers to them
      pg::append(outer->rtable, entry);
    }
    outer = pg::as<Query>(pg::rewrite(outer, [&](Node* node, int depth) {
      const bool is_own =
          IsA(node, Var) && std::cmp_equal(pg::as<Var>(node)->varlevelsup, depth - 1);
      return is_own ? read_from_subquery(*pg::as<Var>(node)) : nullptr;
    }));
    for (const Subquery& subquery : subqueries_) pg::append(outer->rtable, subquery.entry);
    query_ = *outer;
  }

 private:
  struct Group {
    List* items;
    Tables tables;
    bool is_closed;  // it is no use to the engine
  };

  struct Subquery {
    Tables tables;
    RangeTblEntry* entry;
    int index;
  };

  // Items that are joined by `own` conditions, and whose rows also have to meet those from `above`.
  FromExpr* regroup(const List* items, std::vector<Node*> own, const std::vector<Node*>& above) {
    std::vector<Group> groups;
    for (Node* item : pg::items<Node>(items)) flatten(item, groups, own);
    std::vector<Node*> conditions = own;
    conditions.append_range(above);
    for (const Node* conjunct : conditions) {
      if (conjunct != refused_ && is_join_key(conjunct)) merge(groups, tables_in(conjunct));
    }
    List* regrouped = NIL;
    for (const Group& group : groups) {
      Node* wrapped = group.is_closed ? descend(pg::nth<Node>(group.items, 0), conditions)
                                      : wrap(group, conditions);
      if (wrapped != nullptr)
        pg::append(regrouped, wrapped);
      else
        regrouped = pg::call(list_concat, regrouped, group.items);
    }
    std::erase_if(own, [&](Node* conjunct) { return moved_.contains(conjunct); });
    return pg::call(makeFromExpr, regrouped, pg::conjunction(own));
  }

  void flatten(Node* item, std::vector<Group>& groups, std::vector<Node*>& conditions) const {
    pg::check_stack();
    if (const auto* join = pg::as<JoinExpr>(item);
        IsA(item, JoinExpr) && join->jointype == JOIN_INNER) {
      flatten(join->larg, groups, conditions);
      flatten(join->rarg, groups, conditions);
      conditions.append_range(pg::conjuncts(join->quals));
      return;
    }
    Group& group = groups.emplace_back(NIL, tables_under(item), false);
    pg::append(group.items, item);
    for_each_part(item, [&](Node* part) { group.is_closed |= part == refused_; });
    for (const int table : group.tables) group.is_closed |= rt_fetch(table, query_.rtable)->lateral;
  }

  void merge(std::vector<Group>& groups, const Tables& joined) const {
    const auto is_joined = [&](const Group& group) { return overlap(group.tables, joined); };
    Group merged{};
    for (const Group& group : groups | std::views::filter(is_joined)) {
      if (group.is_closed) return;
      merged.items = pg::call(list_concat, merged.items, group.items);
      merged.tables.insert_range(group.tables);
    }
    const Tables needed = tables_in(refused_);
    if (!std::ranges::includes(merged.tables, joined) ||
        (!needed.empty() && std::ranges::includes(merged.tables, needed))) {
      return;
    }
    std::erase_if(groups, is_joined);
    groups.push_back(std::move(merged));
  }

  Node* descend(Node* item, const std::vector<Node*>& conditions) {
    if (!IsA(item, JoinExpr)) return nullptr;
    JoinExpr* join = shallow_copy(pg::as<JoinExpr>(item));
    if (Node** side = preserved_side(join))
      *side = pg::as<Node>(regroup(pg::call([&] { return list_make1(*side); }), {}, conditions));
    return pg::as<Node>(join);
  }

  // Nothing if that gains nothing.
  Node* wrap(const Group& group, const std::vector<Node*>& conditions) {
    const bool is_everything =
        std::ranges::all_of(tables_under(pg::as<Node>(query_.jointree)), [&](int table) {
          return group.tables.contains(table) ||
                 rt_fetch(table, query_.rtable)->rtekind == RTE_JOIN;
        });
    if (group.tables.size() < 2 || is_everything) return nullptr;
    std::vector<Node*> own;
    for (Node* conjunct : conditions) {
      const Tables tables = tables_in(conjunct);
      if (!tables.empty() && std::ranges::includes(group.tables, tables)) own.push_back(conjunct);
    }
    Query* inner = pg::call([] { return makeNode(Query); });
    inner->commandType = CMD_SELECT;
    inner->hasSubLinks = query_.hasSubLinks;
    inner->hasRowSecurity = query_.hasRowSecurity;
    inner->rteperminfos = pg::copy(query_.rteperminfos);
    inner->jointree = pg::call(makeFromExpr, group.items, pg::conjunction(own));
    for (int index = 1; RangeTblEntry* entry : pg::items<RangeTblEntry>(query_.rtable))
      pg::append(inner->rtable, group.tables.contains(index++) ? entry : new_entry(RTE_RESULT));
    if (!translate::reads_lake_table(inner) || reads_with_query(inner)) return nullptr;

    moved_.insert_range(own);
    const int index = list_length(query_.rtable) + static_cast<int>(subqueries_.size()) + 1;
    subqueries_.emplace_back(group.tables, new_entry(RTE_SUBQUERY), index).entry->subquery = inner;
    return pg::as<Node>(reference_to(index));
  }

  [[nodiscard]] const Subquery* subquery_of(int table) const {
    const auto found = std::ranges::find_if(
        subqueries_, [&](const Subquery& subquery) { return subquery.tables.contains(table); });
    return found != subqueries_.end() ? &*found : nullptr;
  }

  [[nodiscard]] Node* read_from_subquery(const Var& column) const {
    const Subquery* subquery = subquery_of(column.varno);
    if (subquery == nullptr) return nullptr;
    Var* own = pg::copy(&column);
    own->varlevelsup = 0;
    Var* read = add_output(subquery->entry->subquery, subquery->entry, subquery->index, &own->xpr,
                           name_of(query_, *own), 0);
    read->varlevelsup = column.varlevelsup;
    return pg::as<Node>(read);
  }

  Query& query_;
  const Node* refused_;
  std::vector<Subquery> subqueries_;
  std::set<const Node*> moved_;
};

}  // namespace

bool can_follow_joins(const Query& query, const Node* conjunct, const std::set<const Node*>& kept) {
  bool is_filter = false;
  static_cast<void>(change_filters(query.jointree, [&](Node* condition) {
    is_filter |= std::ranges::contains(pg::conjuncts(condition), conjunct);
    return condition;
  }));
  if (!is_filter || is_join_key(conjunct)) return false;

  // The engine would return the cross product of tables that nothing else connects.
  Tables apart = tables_in(conjunct);
  std::erase_if(apart,
                [&](int table) { return rt_fetch(table, query.rtable)->rtekind == RTE_JOIN; });
  if (apart.size() < 2) return true;
  std::vector<Tables> links;
  for_each_part(query.jointree, [&](Node* node) {
    if (!IsA(node, JoinExpr) && !IsA(node, FromExpr)) return;
    for (const Node* other : pg::conjuncts(IsA(node, JoinExpr) ? pg::as<JoinExpr>(node)->quals
                                                               : pg::as<FromExpr>(node)->quals)) {
      if (other != conjunct && !kept.contains(other)) links.push_back(tables_in(other));
    }
  });
  Tables reached{*apart.begin()};
  for (size_t before = 0; std::exchange(before, reached.size()) < reached.size();) {
    for (const Tables& link : links) {
      if (overlap(link, reached)) reached.insert_range(link);
    }
  }
  return std::ranges::includes(reached, apart);
}

FromExpr* change_filters(const FromExpr* tree, const std::function<Node*(Node*)>& change) {
  List* items = NIL;
  for (Node* item : pg::items<Node>(tree->fromlist))
    pg::append(items, change_filters_in(item, change));
  return pg::call(makeFromExpr, items, change(tree->quals));
}

void isolate_joins(Query* query, const Node* refused) {
  // A merged column of USING stands for an expression over both sides of its join.
  const bool reads_a_join = pg::any_node(query, [&](Node* node, int depth) {
    return IsA(node, Var) && std::cmp_equal(pg::as<Var>(node)->varlevelsup, depth) &&
           rt_fetch(pg::as<Var>(node)->varno, query->rtable)->rtekind == RTE_JOIN;
  });
  if (!reads_a_join) Isolator(query, refused).run();
}

}  // namespace tarn::pushdown
