// It owns nothing with a destructor, and so calls the server directly.
#include "maintenance/launcher.h"

#include "pg/server.h"

extern "C" {
#include <catalog/pg_database.h>
#include <postmaster/bgworker.h>
#include <postmaster/interrupt.h>
#include <storage/latch.h>
#include <tcop/tcopprot.h>
#include <utils/wait_event.h>
}

#include "maintenance/job_log.h"
#include "pg/settings.h"

namespace tarn::maintenance {
namespace {

constexpr int kRestartSeconds = 5;
constexpr int kWatchMilliseconds = 50;
constexpr const char* kMoreProcesses = "Raise max_worker_processes.";

// Work that a process of its own does in each database in turn.
struct Job {
  const char* name;
  const char* function;
  int (*interval)();  // in milliseconds; 0 turns the job off
  TimestampTz last_end = 0;

  // Negative if it is off.
  [[nodiscard]] long milliseconds_left() const {
    if (interval() == 0) return -1;
    return std::max(0L,
                    interval() - TimestampDifferenceMilliseconds(last_end, GetCurrentTimestamp()));
  }
};

BackgroundWorker describe(const char* type, const char* function) {
  BackgroundWorker worker{.bgw_flags = BGWORKER_SHMEM_ACCESS | BGWORKER_BACKEND_DATABASE_CONNECTION,
                          .bgw_start_time = BgWorkerStart_RecoveryFinished,
                          .bgw_restart_time = BGW_NEVER_RESTART};
  strlcpy(worker.bgw_name, type, BGW_MAXLEN);
  strlcpy(worker.bgw_type, type, BGW_MAXLEN);
  strlcpy(worker.bgw_library_name, "tarn", MAXPGPATH);
  strlcpy(worker.bgw_function_name, function, BGW_MAXLEN);
  return worker;
}

// For good, if negative.
void sleep(long milliseconds) {
  CHECK_FOR_INTERRUPTS();  // starting up can have reset the latch that a signal set
  WaitLatch(MyLatch, WL_LATCH_SET | WL_EXIT_ON_PM_DEATH | (milliseconds >= 0 ? WL_TIMEOUT : 0),
            milliseconds, PG_WAIT_EXTENSION);
  ResetLatch(MyLatch);
  CHECK_FOR_INTERRUPTS();
  if (ConfigReloadPending == 0) return;
  ConfigReloadPending = 0;
  ProcessConfigFile(PGC_SIGHUP);
}

List* list_databases() {
  MemoryContext lasting = CurrentMemoryContext;
  List* databases = NIL;
  StartTransactionCommand();
  Relation catalog = table_open(DatabaseRelationId, AccessShareLock);
  TableScanDesc scan = table_beginscan_catalog(catalog, 0, nullptr);
  while (HeapTuple tuple = heap_getnext(scan, ForwardScanDirection)) {
    auto* database = static_cast<Form_pg_database>(GETSTRUCT(tuple));
    if (!database->datallowconn || database_is_invalid_form(database)) continue;
    MemoryContext transaction = MemoryContextSwitchTo(lasting);
    databases = lappend_oid(databases, database->oid);
    MemoryContextSwitchTo(transaction);
  }
  table_endscan(scan);
  table_close(catalog, AccessShareLock);
  CommitTransactionCommand();
  return databases;
}

// DROP DATABASE and CREATE DATABASE lock the database, and then wait a little for others to leave.
bool may_be_connected_to(Oid database) {
  StartTransactionCommand();
  const bool is_free =
      ConditionalLockSharedObject(DatabaseRelationId, database, 0, RowExclusiveLock) &&
      SearchSysCacheExists1(DATABASEOID, ObjectIdGetDatum(database));
  CommitTransactionCommand();
  return is_free;
}

// Null if no process is free.
BackgroundWorkerHandle* start(const Job& job, Oid database) {
  BackgroundWorker worker = describe(job.name, job.function);
  worker.bgw_main_arg = ObjectIdGetDatum(database);
  worker.bgw_notify_pid = MyProcPid;
  BackgroundWorkerHandle* handle = nullptr;
  if (RegisterDynamicBackgroundWorker(&worker, &handle)) return handle;
  ereport(LOG, errmsg("no process is free for %s", job.name), errhint("%s", kMoreProcesses));
  job_log::note_failure(job.name, database, "starting", "no process is free", kMoreProcesses);
  return nullptr;
}

// Jobs that take turns, and so have one worker at a time.
class Lane {
 public:
  explicit Lane(std::span<Job> jobs) : jobs_(jobs) {}

  // Does what is due. Returns the milliseconds until more can be, or a negative number for never.
  long advance() {
    if (is_working()) return kWatchMilliseconds;
    if (databases_ != NIL) {
      visit_next_database();
      return 0;
    }
    if (job_ != nullptr) std::exchange(job_, nullptr)->last_end = GetCurrentTimestamp();
    Job& next = *std::ranges::min_element(jobs_, {}, [](const Job& job) {
      return job.interval() == 0 ? DT_NOEND
                                 : TimestampTzPlusMilliseconds(job.last_end, job.interval());
    });
    const long left = next.milliseconds_left();
    if (left == 0) {
      job_ = &next;
      databases_ = list_databases();
    }
    return left;
  }

 private:
  bool is_working() {
    if (worker_ == nullptr) return false;
    if (pid_t pid = 0; GetBackgroundWorkerPid(worker_, &pid) != BGWH_STOPPED) {
      if (!may_be_connected_to(database_)) TerminateBackgroundWorker(worker_);
      return true;
    }
    pfree(std::exchange(worker_, nullptr));
    job_log::note_end(job_->name, database_);
    return false;
  }

  void visit_next_database() {
    database_ = linitial_oid(databases_);
    databases_ = list_delete_first(databases_);
    if (job_->interval() == 0 || !may_be_connected_to(database_)) return;
    job_log::note_start(job_->name, database_);
    worker_ = start(*job_, database_);
    if (worker_ == nullptr) job_log::note_end(job_->name, database_);
  }

  std::span<Job> jobs_;
  Job* job_ = nullptr;
  List* databases_ = NIL;  // that the job has yet to visit
  Oid database_ = InvalidOid;
  BackgroundWorkerHandle* worker_ = nullptr;
};

}  // namespace

void register_launcher() {
  BackgroundWorker launcher = describe("tarn launcher", "tarn_launcher_main");
  launcher.bgw_restart_time = kRestartSeconds;
  RegisterBackgroundWorker(&launcher);
}

extern "C" [[noreturn]] PGDLLEXPORT void tarn_launcher_main(Datum /*unused*/) {
  pqsignal(SIGHUP, SignalHandlerForConfigReload);
  pqsignal(SIGTERM, die);
  BackgroundWorkerUnblockSignals();
  BackgroundWorkerInitializeConnection(nullptr, nullptr, 0);
  std::array jobs{Job{"tarn maintenance", "tarn_maintenance_main",
                      settings::maintenance_interval_milliseconds, GetCurrentTimestamp()},
                  Job{"tarn iceberg", "tarn_iceberg_main",
                      settings::maintenance_interval_milliseconds, GetCurrentTimestamp()},
                  Job{"tarn usage", "tarn_usage_main", settings::maintenance_interval_milliseconds,
                      GetCurrentTimestamp()}};
  // It runs users' queries, which must not keep the others waiting.
  Job time_series{"tarn time series", "tarn_timeseries_main",
                  settings::timeseries_naptime_milliseconds, GetCurrentTimestamp()};
  std::array lanes{Lane(jobs), Lane({&time_series, 1})};
  for (;;) {
    long soonest = -1;
    for (Lane& lane : lanes) {
      const long left = lane.advance();
      if (soonest < 0 || (left >= 0 && left < soonest)) soonest = left;
    }
    sleep(soonest);
  }
}

}  // namespace tarn::maintenance
