#include "publishing/publication.h"

#include "catalog/iceberg.h"
#include "maintenance/compaction.h"
#include "pg/uuid.h"
#include "publishing/renewal.h"
#include "table/locks.h"
#include "table/overlays.h"

namespace tarn::publishing {
namespace {

bool is_changed_here(Oid table) {
  std::set<Oid> changed;
  for (const txn::Change change : {txn::Change::Definition, txn::Change::Truncation})
    changed.insert_range(txn::noted(change));
  for (const Overlay& overlay : overlays::all() | std::views::values) {
    if (overlay.has_changes()) changed.insert(overlay.owner());
  }
  return std::ranges::any_of(family_of(table), [&](Oid each) { return changed.contains(each); });
}

// Whoever holds one of these locks may be waiting for the commit lock, so they come first.
void lock_family(Oid table) {
  for (const Oid member : family_of(table)) {
    if (!pg::is_lake_table(member)) continue;
    pg::call(LockRelationOid, member, AccessShareLock);
    if (!pg::is_lake_table(member)) continue;
    lock_for_maintenance(pg::OpenRelation(member, NoLock).get(), true);
  }
}

}  // namespace

void publish(Relation table) {
  const Oid oid = table->rd_id;
  require_the_present(table);
  lock_for_maintenance(table, true);
  if (!catalog::find_publication(oid))
    catalog::save_publication({.relation = oid, .uuid = pg::new_uuid()});
  const bool must_wait =
      is_changed_here(oid) || std::ranges::any_of(family_of(oid), maintenance::has_pending_move);
  if (must_wait) {
    lock_family(oid);
  } else {
    for (txn::Step& step : renew(oid, false)) txn::defer(std::move(step));
  }
  txn::defer_to_the_end([oid, must_wait](catalog::SnapshotRun& run) {
    // A partition that has been dropped is no longer of the family.
    const bool is_due = must_wait || !txn::noted(txn::Change::Definition).empty();
    if (!catalog::can_be_published(oid) || !(is_due || is_changed_here(oid))) return;
    pg::call(CommandCounterIncrement);
    for (const txn::Step& step : renew(oid, false)) step(run);
  });
}

bool unpublish(Relation table) {
  lock_for_maintenance(table, true);
  if (!catalog::find_publication(table->rd_id)) return false;
  catalog::end_publication(table->rd_id);
  return true;
}

}  // namespace tarn::publishing
