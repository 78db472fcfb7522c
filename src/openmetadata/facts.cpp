#include "openmetadata/facts.h"

#include "pg/nodes.h"
#include "pg/plain_tables.h"

namespace tarn::openmetadata {
namespace {

// A plan has no room for extensions, but its list of dependencies is copied with it, and the server
// passes over an item whose cache does not exist. This sets ours apart.
constexpr uint32 kMark = 0xDA00'0000;
constexpr uint32 kMarkBits = 0xFF00'0000;

// Runs under pg::call. A view can have been dropped by the statement that read it.
bool is_lasting(Oid relation) {
  HeapTuple tuple = SearchSysCache1(RELOID, ObjectIdGetDatum(relation));
  if (tuple == nullptr) return false;
  const char persistence = static_cast<Form_pg_class>(GETSTRUCT(tuple))->relpersistence;
  ReleaseSysCache(tuple);
  return persistence != RELPERSISTENCE_TEMP;
}

bool is_merged_into(const PlannedStmt* plan, Oid relation) {
  return plan->commandType == CMD_MERGE && plan->resultRelations != NIL &&
         rt_fetch(linitial_int(plan->resultRelations), plan->rtable)->relid == relation;
}

[[gnu::hot]] void append_use(const PlannedStmt* plan, const RTEPermissionInfo& use,
                             std::vector<Fact>& facts) {
  const bool is_named = !OidIsValid(use.checkAsUser);
  facts.push_back({use.relid, is_named ? Fact::Kind::Names : Fact::Kind::Uses});
  if ((use.requiredPerms & ACL_INSERT) != 0 || is_merged_into(plan, use.relid)) {
    facts.push_back({use.relid, Fact::Kind::Fills});
  } else if (is_named && (use.requiredPerms & ACL_SELECT) != 0) {
    facts.push_back({use.relid, Fact::Kind::Feeds});
  }
  if (is_named) append_columns_read(use, facts);
}

}  // namespace

[[gnu::hot]] void append_columns_read(const RTEPermissionInfo& use, std::vector<Fact>& facts) {
  for (int bit = -1; (bit = bms_next_member(use.selectedCols, bit)) >= 0;) {
    const auto column = static_cast<AttrNumber>(bit + FirstLowInvalidHeapAttributeNumber);
    if (column >= 0) facts.push_back({use.relid, Fact::Kind::Reads, column});
  }
}

[[gnu::hot]] bool is_tracked(Oid relation) {
  return pg::is_plain_table(relation) || pg::call(is_lasting, relation);
}

void attach_facts(PlannedStmt* plan, std::span<const Fact> facts) {
  pg::call([&] {
    for (const Fact& fact : facts) {
      PlanInvalItem* item = makeNode(PlanInvalItem);
      item->cacheId = static_cast<int>(kMark | (std::to_underlying(fact.kind) << 16) | fact.column);
      item->hashValue = fact.relation;
      plan->invalItems = lappend(plan->invalItems, item);
    }
  });
}

[[gnu::hot]] void append_facts_of(const PlannedStmt* plan, std::vector<Fact>& facts) {
  const auto uses = pg::items<RTEPermissionInfo>(plan->permInfos);
  if (std::ranges::all_of(uses, [](auto* use) { return use->relid < FirstNormalObjectId; })) return;
  for (const RTEPermissionInfo* use : uses) {
    if (is_tracked(use->relid)) append_use(plan, *use, facts);
  }
  for (const PlanInvalItem* item : pg::items<PlanInvalItem>(plan->invalItems)) {
    const auto bits = static_cast<uint32>(item->cacheId);
    if ((bits & kMarkBits) != kMark) continue;
    facts.push_back({item->hashValue, static_cast<Fact::Kind>((bits & ~kMarkBits) >> 16),
                     static_cast<AttrNumber>(bits)});
  }
}

}  // namespace tarn::openmetadata
