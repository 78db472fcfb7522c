// Rows that untiering or draining has put into a heap chunk are new to older snapshots, which would
// miss them. A lake table notices that by itself.
#include "catalog/catalog_table.h"
#include "pg/nodes.h"
#include "pg/plain_tables.h"
#include "pg/shortcuts.h"
#include "timeseries/hooks.h"

extern "C" {
#include <tcop/utility.h>
}

namespace tarn::timeseries {
namespace {

ExecutorStart_hook_type next_start = nullptr;
ProcessUtility_hook_type next_utility = nullptr;

bool is_too_new(TransactionId writer, Snapshot snapshot) {
  return TransactionIdIsNormal(writer) && !TransactionIdIsCurrentTransactionId(writer) &&
         XidInMVCCSnapshot(writer, snapshot);
}

// Filling a chunk also writes its row of pg_class, which is far cheaper to look at.
bool may_be_newly_filled(Oid table, Snapshot snapshot) {
  HeapTuple tuple = SearchSysCache1(RELOID, ObjectIdGetDatum(table));
  if (tuple == nullptr) return false;
  const bool is_partition = static_cast<Form_pg_class>(GETSTRUCT(tuple))->relispartition;
  const TransactionId writer = HeapTupleHeaderGetXmin(tuple->t_data);
  ReleaseSysCache(tuple);
  return is_partition && is_too_new(writer, snapshot);
}

void require_visible_rows(Oid table, Snapshot snapshot) {
  if (!catalog::is_installed()) return;
  const catalog::CatalogTable filled("lakets_internal", "filled_chunk");
  const auto row = filled.last({"filled_chunk_pkey", {int64_t{table}}});
  if (!row || !pg::call(is_too_new, row->writer(), snapshot)) return;
  throw Error(sqlstate::kSerializationFailure,
              fmt("could not serialize access due to a concurrent rewrite of \"{}\"",
                  pg::call(get_rel_name, table)),
              {}, "The transaction might succeed if retried.");
}

void on_start(QueryDesc* query, int flags) {
  const bool reads = query->snapshot != nullptr && IsMVCCSnapshot(query->snapshot) &&
                     (flags & EXEC_FLAG_EXPLAIN_ONLY) == 0;
  for (const RangeTblEntry* entry :
       pg::items<RangeTblEntry>(reads ? query->plannedstmt->rtable : NIL)) {
    if (entry->rtekind != RTE_RELATION ||
        pg::entry([&] { return pg::is_plain_table(entry->relid); }) ||
        !may_be_newly_filled(entry->relid, query->snapshot)) {
      continue;
    }
    pg::entry([&] { require_visible_rows(entry->relid, query->snapshot); });
  }
  next_start(query, flags);
}

// COPY of a table, which pg_dump uses, needs no executor.
void on_utility(PlannedStmt* planned, const char* text, bool is_read_only,
                ProcessUtilityContext context, ParamListInfo parameters,
                QueryEnvironment* environment, DestReceiver* destination, QueryCompletion* result) {
  const auto* copy = pg::as<CopyStmt>(planned->utilityStmt);
  if (IsA(copy, CopyStmt) && !copy->is_from && copy->relation != nullptr) {
    const Oid table = RangeVarGetRelid(copy->relation, AccessShareLock, true);
    if (may_be_newly_filled(table, GetActiveSnapshot()))
      pg::entry([&] { require_visible_rows(table, GetActiveSnapshot()); });
  }
  next_utility(planned, text, is_read_only, context, parameters, environment, destination, result);
}

}  // namespace

void install_snapshot_checks() {
  next_start = pg::chain(ExecutorStart_hook, on_start, standard_ExecutorStart);
  next_utility = pg::chain(ProcessUtility_hook, on_utility, standard_ProcessUtility);
}

}  // namespace tarn::timeseries
