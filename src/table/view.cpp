#include "table/view.h"

extern "C" {
#include <storage/predicate.h>
}

#include "catalog/generations.h"
#include "table/overlays.h"

namespace tarn {
namespace {

// A generation belongs to one table for good, so the answer never goes stale.
std::optional<catalog::TableEntry> table_of(Relation relation, int64_t generation) {
  constexpr size_t kMostRemembered = 10'000;
  // By relation, so that a TRUNCATE leaves nothing behind.
  static std::unordered_map<Oid, std::pair<int64_t, catalog::TableEntry>> known;
  const auto found = known.find(relation->rd_id);
  if (found != known.end() && found->second.first == generation) return found->second.second;
  auto table = catalog::find_table(owner_of(relation));
  if (known.size() >= kMostRemembered) known.clear();
  if (table) known.insert_or_assign(relation->rd_id, std::pair(generation, *table));
  return table;
}

}  // namespace

View::View(Relation relation, Snapshot snapshot) {
  const bool is_mvcc = snapshot != nullptr && snapshot->snapshot_type == SNAPSHOT_MVCC;
  if (is_mvcc) command = snapshot->curcid;
  const auto current = read_generation(relation);
  if (!current) {
    // With no catalog rows to read, only this makes a serializable reader conflict with a writer.
    if (is_mvcc) pg::call(PredicateLockRelation, relation, snapshot);
    return;
  }
  generation = current->id;
  if (!RelationUsesLocalBuffers(relation)) table = table_of(relation, current->id);
  if (!table || !is_mvcc) return;

  // To a snapshot from before a rewrite, the table would look empty.
  if (!current->is_rewrite || catalog::is_generation_visible(current->id, snapshot) ||
      catalog::live_generation(table->id) != current->id) {
    catalog_snapshot = snapshot;
  } else if (relation->rd_rel->relkind != RELKIND_MATVIEW) {  // as on heap, all see a refresh
    throw Error(sqlstate::kSerializationFailure,
                fmt("could not serialize access due to a concurrent rewrite of \"{}\"",
                    pg::relation_name(relation)),
                {}, "The transaction might succeed if retried.");
  }
}

Overlay* View::overlay() const { return generation ? overlays::find(*generation) : nullptr; }

}  // namespace tarn
