// One pass of maintenance over one database, in a process that then ends.
#include "pg/server.h"

extern "C" {
#include <pgstat.h>
#include <postmaster/bgworker.h>
#include <tcop/tcopprot.h>
}

#include "catalog/snapshots.h"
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

// A failure is logged and gives false.
bool in_transaction(const char* activity, const std::function<bool()>& step) {
  volatile bool result = false;
  PG_TRY();
  {
    SetCurrentStatementStartTimestamp();
    StartTransactionCommand();
    pgstat_report_activity(STATE_RUNNING, activity);
    PushActiveSnapshot(GetTransactionSnapshot());
    result = pg::entry([&] { return catalog::is_installed() && step(); });
    PopActiveSnapshot();
    CommitTransactionCommand();
  }
  PG_CATCH();
  {
    HOLD_INTERRUPTS();
    if (geterrcode() != ERRCODE_LOCK_NOT_AVAILABLE) EmitErrorReport();
    AbortOutOfAnyTransaction();
    FlushErrorState();
    RESUME_INTERRUPTS();
    result = false;
  }
  PG_END_TRY();
  return result;
}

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
}

}  // namespace

extern "C" PGDLLEXPORT void tarn_maintenance_main(Datum database) {
  pqsignal(SIGTERM, die);
  BackgroundWorkerUnblockSignals();
  BackgroundWorkerInitializeConnectionByOid(DatumGetObjectId(database), InvalidOid, 0);
  // What the database's owner has set is meant for users.
  for (const auto& [name, value] : {std::pair{"search_path", "pg_catalog, pg_temp"},
                                    {"default_transaction_isolation", "read committed"},
                                    {"default_transaction_read_only", "off"},
                                    {"lock_timeout", "0"},
                                    {"transaction_timeout", "0"},
                                    {"tarn.as_of", ""}}) {
    SetConfigOption(name, value, PGC_SUSET, PGC_S_OVERRIDE);
  }
  run_pass();
}

}  // namespace tarn::maintenance
