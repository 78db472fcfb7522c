#include "openmetadata/facts.h"

#include "pg/nodes.h"
#include "pg/plain_tables.h"

namespace tarn::openmetadata {
namespace {

// A plan has no room for extensions, but its list of dependencies is copied with it, and the server
// passes over an item whose cache does not exist. This sets ours apart.
constexpr uint32 kMark = 0xDA00'0000;
constexpr uint32 kMarkBits = 0xFF00'0000;

// Its size only grows, so that adding to it takes little code.
std::vector<Fact> found;

bool is_merged_into(const PlannedStmt* plan, Oid relation) {
  return plan->commandType == CMD_MERGE && plan->resultRelations != NIL &&
         rt_fetch(linitial_int(plan->resultRelations), plan->rtable)->relid == relation;
}

[[gnu::noinline]] void make_room() { found.resize((2 * found.size()) + 16); }

}  // namespace

// A view can have been dropped by the statement that read it.
[[gnu::noinline]] bool is_tracked(Oid relation) {
  if (pg::is_known_plain(relation)) return true;
  HeapTuple tuple = SearchSysCache1(RELOID, ObjectIdGetDatum(relation));
  if (tuple == nullptr) return false;
  const char persistence = static_cast<Form_pg_class>(GETSTRUCT(tuple))->relpersistence;
  ReleaseSysCache(tuple);
  return persistence != RELPERSISTENCE_TEMP;
}

[[gnu::hot]] PlanInvalItem* pack(Fact fact) {
  PlanInvalItem* item = makeNode(PlanInvalItem);
  item->cacheId = static_cast<int>(kMark | (std::to_underlying(fact.kind) << 16) | fact.column);
  item->hashValue = fact.relation;
  return item;
}

void attach_facts(PlannedStmt* plan, const List* packed) {
  plan->invalItems = list_concat(plan->invalItems, packed);
}

[[gnu::hot]] std::span<const Fact> facts_of(const PlannedStmt* plan) {
  size_t count = 0;
  const auto add = [&](Fact fact) {
    if (count == found.size()) [[unlikely]]
      make_room();
    found[count++] = fact;
  };
  bool has_users_relation = false;
  for (const RTEPermissionInfo* use : pg::items<RTEPermissionInfo>(plan->permInfos))
    has_users_relation |= use->relid >= FirstNormalObjectId;
  if (!has_users_relation) return {};

  for (const RTEPermissionInfo* use : pg::items<RTEPermissionInfo>(plan->permInfos)) {
    if (!pg::is_known_plain(use->relid)) [[unlikely]] {
      if (!pg::call(is_tracked, use->relid)) continue;
    }
    const bool is_named = !OidIsValid(use->checkAsUser);
    add({use->relid, is_named ? Fact::Kind::Names : Fact::Kind::Uses});
    const bool fills = (use->requiredPerms & ACL_INSERT) != 0 || is_merged_into(plan, use->relid);
    if (fills || (is_named && (use->requiredPerms & ACL_SELECT) != 0))
      add({use->relid, fills ? Fact::Kind::Fills : Fact::Kind::Feeds});
    if (is_named) for_columns_read(*use, add);
  }
  for (const PlanInvalItem* item : pg::items<PlanInvalItem>(plan->invalItems)) {
    const auto bits = static_cast<uint32>(item->cacheId);
    if ((bits & kMarkBits) != kMark) continue;
    add({item->hashValue, static_cast<Fact::Kind>((bits & ~kMarkBits) >> 16),
         static_cast<AttrNumber>(bits)});
  }
  return {found.data(), count};
}

}  // namespace tarn::openmetadata
