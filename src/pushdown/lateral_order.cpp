#include "pushdown/lateral_order.h"

#include "pg/nodes.h"
#include "translate/tables.h"

namespace tarn::pushdown {
namespace {

// An aggregate that strings its values together.
bool gathers_unsorted(const Aggref& call) {
  constexpr std::array<Oid, 5> kDocuments{TEXTOID, BYTEAOID, JSONOID, JSONBOID, XMLOID};
  if (call.aggorder != NIL || call.aggdistinct != NIL) return false;
  if (!std::ranges::contains(kDocuments, call.aggtype) &&
      pg::call(get_element_type, call.aggtype) == InvalidOid) {
    return false;
  }
  const std::string_view name = pg::call(get_func_name, call.aggfnoid);
  return name != "min" && name != "max";
}

bool relies_on_arrival(const Query* query) {
  const auto is_unsorted = [](const WindowClause* window) { return window->orderClause == NIL; };
  return std::ranges::any_of(pg::items<WindowClause>(query->windowClause), is_unsorted) ||
         pg::any_node(query, [](Node* node, int depth) {
           if (depth > 0) return false;
           if (IsA(node, SubLink)) return pg::as<SubLink>(node)->subLinkType == ARRAY_SUBLINK;
           return IsA(node, Aggref) && gathers_unsorted(*pg::as<Aggref>(node));
         });
}

}  // namespace

bool has_sorted_lateral(const Query* query) {
  return pg::any_node(query, [](Node* node, int /*depth*/) {
    const auto* entry = pg::as<RangeTblEntry>(node);
    return IsA(node, RangeTblEntry) && entry->lateral && entry->rtekind == RTE_SUBQUERY &&
           (entry->subquery->sortClause != NIL || translate::has_sorted_subquery(entry->subquery));
  });
}

std::set<const Query*> joins_to_keep_in_order(const Query* query) {
  std::set<const Query*> kept;
  if (!has_sorted_lateral(query) || !relies_on_arrival(query)) return kept;
  std::ignore = pg::any_node(query, [&](Node* node, int /*depth*/) {
    if (IsA(node, Query) && has_sorted_lateral(pg::as<Query>(node)))
      kept.insert(pg::as<Query>(node));
    return false;
  });
  return kept;
}

}  // namespace tarn::pushdown
