#include "maintenance/background.h"

extern "C" {
#include <pgstat.h>
#include <postmaster/bgworker.h>
#include <tcop/tcopprot.h>
}

#include "catalog/catalog_table.h"
#include "maintenance/job_log.h"

namespace tarn::maintenance {

void connect_worker(Oid database, const char* lock_timeout) {
  pqsignal(SIGTERM, die);
  BackgroundWorkerUnblockSignals();
  BackgroundWorkerInitializeConnectionByOid(database, InvalidOid, 0);
  // What the database's owner has set is meant for users.
  for (const auto& [name, value] : {std::pair{"search_path", "pg_catalog, pg_temp"},
                                    {"default_transaction_isolation", "read committed"},
                                    {"default_transaction_read_only", "off"},
                                    {"lock_timeout", lock_timeout},
                                    {"transaction_timeout", "0"},
                                    {"tarn.as_of", ""}}) {
    SetConfigOption(name, value, PGC_SUSET, PGC_S_OVERRIDE);
  }
}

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
    ErrorData* failure = nullptr;
    if (geterrcode() != ERRCODE_LOCK_NOT_AVAILABLE) {
      EmitErrorReport();
      MemoryContextSwitchTo(TopMemoryContext);
      failure = CopyErrorData();
    }
    AbortOutOfAnyTransaction();
    FlushErrorState();
    if (failure != nullptr) {
      job_log::note_failure(MyBgworkerEntry->bgw_type, MyDatabaseId, activity, failure->message,
                            failure->hint);
      FreeErrorData(failure);
    }
    RESUME_INTERRUPTS();
    result = false;
  }
  PG_END_TRY();
  return result;
}

}  // namespace tarn::maintenance
