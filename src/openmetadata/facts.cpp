#include "openmetadata/facts.h"

#include "pg/nodes.h"

namespace tarn::openmetadata {
namespace {

// A plan has no room for extensions, but its list of dependencies is copied with it, and the server
// passes over an item whose cache does not exist. This sets ours apart.
constexpr uint32 kMark = 0xDA00'0000;
constexpr uint32 kMarkBits = 0xFF00'0000;

// Runs under pg::call.
void attach(PlannedStmt* plan, const Fact& fact) {
  PlanInvalItem* item = makeNode(PlanInvalItem);
  item->cacheId = static_cast<int>(kMark | (std::to_underlying(fact.kind) << 16) | fact.column);
  item->hashValue = fact.relation;
  plan->invalItems = lappend(plan->invalItems, item);
}

bool is_merged_into(const PlannedStmt* plan, Oid relation) {
  return plan->commandType == CMD_MERGE && plan->resultRelations != NIL &&
         rt_fetch(linitial_int(plan->resultRelations), plan->rtable)->relid == relation;
}

void attach_use(PlannedStmt* plan, const RTEPermissionInfo& use) {
  const bool is_named = !OidIsValid(use.checkAsUser);
  attach(plan, {use.relid, is_named ? Fact::Kind::Names : Fact::Kind::Uses});
  if ((use.requiredPerms & ACL_INSERT) != 0 || is_merged_into(plan, use.relid)) {
    attach(plan, {use.relid, Fact::Kind::Fills});
  } else if (is_named && (use.requiredPerms & ACL_SELECT) != 0) {
    attach(plan, {use.relid, Fact::Kind::Feeds});
  }
  for (int bit = -1; is_named && (bit = bms_next_member(use.selectedCols, bit)) >= 0;) {
    const auto column = static_cast<AttrNumber>(bit + FirstLowInvalidHeapAttributeNumber);
    if (column >= 0) attach(plan, {use.relid, Fact::Kind::Reads, column});
  }
}

}  // namespace

void attach_facts(PlannedStmt* plan, std::span<const Fact> earlier) {
  const auto uses = pg::items<RTEPermissionInfo>(plan->permInfos);
  pg::call([&] {
    if (std::ranges::all_of(uses, [](auto* use) { return use->relid < FirstNormalObjectId; }))
      return;
    for (const RTEPermissionInfo* use : uses) {
      if (get_rel_persistence(use->relid) != RELPERSISTENCE_TEMP) attach_use(plan, *use);
    }
    for (const Fact& fact : earlier) attach(plan, fact);
  });
}

void append_facts_of(const PlannedStmt* plan, std::vector<Fact>& facts) {
  for (const PlanInvalItem* item : pg::items<PlanInvalItem>(plan->invalItems)) {
    const auto bits = static_cast<uint32>(item->cacheId);
    if ((bits & kMarkBits) != kMark) continue;
    facts.push_back({item->hashValue, static_cast<Fact::Kind>((bits & ~kMarkBits) >> 16),
                     static_cast<AttrNumber>(bits)});
  }
}

}  // namespace tarn::openmetadata
