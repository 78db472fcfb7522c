// One pass of maintenance over one database, in a process that then ends.
#include "catalog/snapshots.h"
#include "maintenance/background.h"
#include "maintenance/caching.h"
#include "maintenance/compaction.h"
#include "maintenance/retention.h"
#include "pg/settings.h"
#include "table/cleanup.h"

namespace tarn::maintenance {
namespace {

constexpr size_t kManyBatches = 1000;
// In intervals. Fresh rows are left alone, since more usually follow.
constexpr int kAgeOfDueBatches = 4;
constexpr int kAgeOfDueFiles = 2;
// So that one busy table does not starve the others.
constexpr int kMostStepsPerTable = 32;

bool compact_a_step(Oid table) {
  if (!pg::call(ConditionalLockRelationOid, table, AccessShareLock) || !pg::is_lake_table(table))
    return false;
  const pg::OpenRelation relation(table, NoLock);
  const auto older_than = [](int intervals) {
    const int64_t milliseconds = int64_t{intervals} * settings::maintenance_interval_milliseconds();
    return catalog::Timeline(GetActiveSnapshot())
        .last_at(TimestampTzPlusMilliseconds(GetCurrentTimestamp(), -milliseconds));
  };
  return compact(relation.get(), {.command = "compact",
                                  .many_batches = kManyBatches,
                                  .batches_due_by = older_than(kAgeOfDueBatches),
                                  .effort = Effort::Routine,
                                  .files_due_by = older_than(kAgeOfDueFiles),
                                  .yields = true});
}

void run_pass() {
  std::vector<Oid> tables;
  const bool is_installed = in_transaction("listing lake tables", [&] {
    tables = catalog::list_relations();
    return true;
  });
  if (!is_installed) return;
  for (const Oid table : tables) {
    for (int step = 0; step < kMostStepsPerTable; ++step) {
      if (!in_transaction("compacting lake tables", [&] { return compact_a_step(table); })) break;
    }
  }
  in_transaction("removing old history", [] { return remove_old_history() > 0; });
  in_transaction("cleaning up", [] {
    clean_up();
    return true;
  });
  in_transaction("trimming the cache", [] {
    trim_cache();
    return true;
  });
  for (const Oid table : tables_in_cache()) {
    in_transaction("filling the cache", [&] {
      tend_cache(table);
      return true;
    });
  }
}

}  // namespace

extern "C" PGDLLEXPORT void tarn_maintenance_main(Datum database) {
  connect_worker(DatumGetObjectId(database), "0");
  run_pass();
}

}  // namespace tarn::maintenance
