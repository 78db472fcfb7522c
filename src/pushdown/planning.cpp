#include "pushdown/planning.h"

#include "base/text.h"
#include "catalog/labels.h"
#include "pg/nodes.h"

namespace tarn::pushdown {

Query* Planning::add(Split split, const std::vector<std::string>& reasons) {
  // The planner copies queries freely, and leaves the queryId of a subquery unused.
  static int64 last_mark = 0;
  Query* inner = pg::copy(split.inner);
  fence(inner);
  inner->queryId = ++last_mark;
  pushed_.emplace(inner->queryId, PushedQuery{std::move(split), join(reasons, "; ")});
  return inner;
}

PushedQuery* Planning::find(const Query* inner) {
  if (innermost == nullptr) return nullptr;
  const auto found = innermost->pushed_.find(inner->queryId);
  return found != innermost->pushed_.end() ? &found->second : nullptr;
}

void Planning::explain_tables_of(const Query* query, const std::vector<std::string>& reasons) {
  if (reasons.empty()) return;
  static_cast<void>(pg::any_node(query, [&](Node* node, int /*depth*/) {
    if (IsA(node, RangeTblEntry))
      reasons_[pg::as<RangeTblEntry>(node)->relid] = join(reasons, "; ");
    return false;
  }));
}

std::string Planning::not_pushed(Oid table) {
  if (innermost == nullptr || !innermost->reasons_.contains(table)) return {};
  return innermost->reasons_.at(table);
}

bool Planning::has_empty_indexes(Oid table) {
  if (innermost != nullptr && innermost->with_empty_indexes_.contains(table)) return true;
  if (!catalog::has_empty_indexes(table)) return false;
  if (innermost != nullptr) innermost->with_empty_indexes_.insert(table);
  return true;
}

}  // namespace tarn::pushdown
