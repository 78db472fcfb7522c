// VACUUM cleans a lake table's indexes and nothing else.
//
// It must not write the catalog: snapshots ignore the transaction id of a plain VACUUM.
#include "access/callbacks.h"

extern "C" {
#include <access/multixact.h>
#include <commands/vacuum.h>
#include <pgstat.h>
#include <storage/bufmgr.h>
#include <storage/procarray.h>
#include <utils/timestamp.h>
}

#include "pg/guard.h"
#include "table/contents.h"
#include "table/generation.h"
#include "table/id_supply.h"

namespace tarn::access {
namespace {

// The ids whose index entries must stay.
OpenIds find_needed_ids(Relation relation) {
  const auto generation = read_generation(relation);
  if (!generation) return {.unreserved = 0};
  // Before the published rows, so that a commit in between leaves its ids in one or the other.
  OpenIds needed = find_open_ids(relation, generation->id);
  needed.claimed.add(visible_ids(list_indexed_rows(relation).pieces));
  return needed;
}

bool is_removable(ItemPointer tid, void* state) {
  const OpenIds& needed = *static_cast<OpenIds*>(state);
  const RowId id = row_id_of(*tid).value_or(0);
  return id < needed.unreserved && !needed.claimed.contains(id);
}

// Runs under pg::call.
void clean_index(IndexVacuumInfo info, OpenIds* needed) {
  IndexBulkDeleteResult* result = index_bulk_delete(&info, nullptr, is_removable, needed);
  result = index_vacuum_cleanup(&info, result);
  if (result == nullptr || result->estimated_count) return;
  vac_update_relstats(info.index, result->num_pages, result->num_index_tuples, 0, 0, false,
                      InvalidTransactionId, InvalidMultiXactId, nullptr, nullptr, false);
}

void vacuum(Relation relation, VacuumParams* parameters, BufferAccessStrategy strategy) {
  const TimestampTz start = GetCurrentTimestamp();
  int count = 0;
  Relation* indexes = nullptr;
  vac_open_indexes(relation, RowExclusiveLock, &count, &indexes);
  const auto rows = static_cast<double>(pg::entry([&] { return estimate_rows(relation); }));
  if (count > 0 && parameters->index_cleanup != VACOPTVALUE_DISABLED) {
    pg::entry([&] {
      OpenIds needed = find_needed_ids(relation);
      for (Relation index : std::span(indexes, count)) {
        pg::call(clean_index,
                 IndexVacuumInfo{.index = index,
                                 .heaprel = relation,
                                 .estimated_count = true,
                                 .message_level = DEBUG2,
                                 .num_heap_tuples = rows,
                                 .strategy = strategy},
                 &needed);
      }
    });
  }
  vac_close_indexes(count, indexes, NoLock);
  // A rewrite gives the table these horizons, although it holds no transaction id. Left behind,
  // they would hold back the whole database's.
  const bool has_horizons = TransactionIdIsValid(relation->rd_rel->relfrozenxid);
  vac_update_relstats(
      relation, RelationGetNumberOfBlocks(relation), rows, 0, 0, count > 0,
      has_horizons ? GetOldestNonRemovableTransactionId(relation) : InvalidTransactionId,
      has_horizons ? GetOldestMultiXactId() : InvalidMultiXactId, nullptr, nullptr, false);
  pgstat_report_vacuum(relation->rd_id, false, static_cast<PgStat_Counter>(rows), 0, start);
}

}  // namespace

void set_vacuum_callback(TableAmRoutine& routine) { routine.relation_vacuum = vacuum; }

}  // namespace tarn::access
