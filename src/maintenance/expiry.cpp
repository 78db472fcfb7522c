#include "maintenance/expiry.h"

#include "catalog/deletes.h"
#include "catalog/generations.h"
#include "pg/nodes.h"
#include "table/contents.h"
#include "table/generation.h"
#include "table/locks.h"
#include "table/overlays.h"
#include "txn/changes.h"

namespace tarn::maintenance {
namespace {

// Narrows the load to its live rows, and deletes those in this transaction's eyes.
void take_rows(catalog::Load& load) {
  const Oid table = catalog::relation_of(load.table_id);
  const IdSet loaded = std::exchange(load.ids, {});
  if (table == InvalidOid) return;
  pg::call(LockRelationOid, table, RowExclusiveLock);
  if (!pg::is_lake_table(table)) return;
  const pg::OpenRelation relation(table, NoLock);
  const auto current = read_generation(relation.get());
  if (!current || current->id != load.generation) return;
  lock_rows(relation.get(), LockTupleExclusive);
  lock_for_maintenance(relation.get(), true);
  load.ids = loaded.among(visible_ids(list_pieces(relation.get(), nullptr)));
  if (load.ids.empty()) return;
  require_no_keys(relation.get());
  overlays::of(relation.get()).deletes().add_expired(load.ids, pg::call(GetCurrentCommandId, true));
}

// The delete records are for statements that still hold the rows. Files with no row left end.
void publish(catalog::SnapshotRun& run, const catalog::Load& expired) {
  const auto& [table_id, generation, ids] = expired;
  catalog::add_deletes(run, table_id, generation, ids, [](RowId) { return Successor::none(); });
  const IdSet deleted = catalog::list_deletes(generation, SnapshotSelf);
  std::vector<catalog::Stored> files =
      catalog::list_files(catalog::table_with_id(table_id), generation, SnapshotSelf);
  std::erase_if(files, [&](const catalog::Stored& each) {
    return ids.count_in(each.file->ids) == 0 ||
           deleted.count_in(each.file->ids) < each.file->rows();
  });
  IdSet dropped;
  for (const catalog::Stored& each : files) dropped.add(each.file->ids);
  catalog::end_stored(run, table_id, generation, files);
  catalog::drop_deletes(run, table_id, generation, dropped);
}

}  // namespace

int64_t expire(std::vector<catalog::Load> loads, const char* kind,
               const pg::JsonObject& arguments) {
  // In the order of the tables' ids, so that two calls cannot deadlock.
  const auto by_table = std::make_shared<std::map<std::pair<int64_t, int64_t>, catalog::Load>>();
  for (catalog::Load& load : loads) {
    by_table->try_emplace({load.table_id, load.generation}, load.table_id, load.generation)
        .first->second.ids.add(load.ids);
  }
  int64_t rows = 0;
  for (catalog::Load& load : *by_table | std::views::values) {
    take_rows(load);
    rows += load.ids.size();
  }
  if (rows == 0) return 0;
  pg::call(CommandCounterIncrement);
  txn::defer([=](catalog::SnapshotRun& run) {
    std::vector<std::string> changes;
    for (const catalog::Load& load : *by_table | std::views::values) {
      if (load.ids.empty() || catalog::live_generation(load.table_id) != load.generation) continue;
      publish(run, load);
      changes.push_back(fmt("deleted_from_table:{}", load.table_id));
    }
    if (changes.empty()) return;
    run.log(kind, arguments);
    run.record(join(changes, ","));
  });
  return rows;
}

void require_no_keys(Relation relation) {
  // A foreign key needs a unique index.
  for (const Oid index : pg::oids(pg::call(RelationGetIndexList, relation))) {
    if (!pg::OpenRelation(index, AccessShareLock)->rd_index->indisunique) continue;
    throw Error(sqlstate::kWrongState,
                fmt("rows of table \"{}\" cannot expire or be hidden", pg::relation_name(relation)),
                fmt("It has the unique index \"{}\".", pg::call(get_rel_name, index)),
                "Use DELETE.");
  }
}

}  // namespace tarn::maintenance
