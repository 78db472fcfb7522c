// The table's own file, its size, and VACUUM.
#include "access/callbacks.h"

extern "C" {
#include <access/multixact.h>
#include <catalog/storage.h>
#include <catalog/storage_xlog.h>

#include <optimizer/plancat.h>

#include <storage/bufmgr.h>
#include <storage/smgr.h>
}

#include "access/cluster.h"
#include "history/scan_point.h"
#include "pg/relation.h"
#include "table/contents.h"
#include "table/generation.h"
#include "table/key_order.h"
#include "table/overlays.h"
#include "table/table_scan.h"
#include "txn/changes.h"

namespace tarn::access {
namespace {

SMgrRelation create_storage(const RelFileLocator* locator, char persistence) {
  SMgrRelation storage = RelationCreateStorage(*locator, persistence, true);
  if (persistence == RELPERSISTENCE_UNLOGGED) {
    smgrcreate(storage, INIT_FORKNUM, false);
    log_smgrcreate(locator, INIT_FORKNUM);
  }
  return storage;
}

// For a new table, and for TRUNCATE.
void set_new_file(Relation relation, const RelFileLocator* locator, char persistence,
                  TransactionId* frozen_xid, MultiXactId* frozen_multixact) {
  *frozen_xid = InvalidTransactionId;
  *frozen_multixact = InvalidMultiXactId;
  if (IsBinaryUpgrade)
    pg::entry([] { pg::refuse("pg_upgrade"); });  // it would leave the files behind
  smgrclose(create_storage(locator, persistence));
  const bool is_new_table = RelFileLocatorEquals(*locator, relation->rd_locator);
  pg::entry([&] {
    txn::note(is_new_table ? txn::Change::Definition : txn::Change::Truncation, relation->rd_id);
  });
}

void truncate_in_place(Relation relation) {
  RelationTruncate(relation, 0);
  pg::entry([&] { txn::note(txn::Change::Truncation, relation->rd_id); });
}

// For SET TABLESPACE.
void copy_file(Relation relation, const RelFileLocator* locator) {
  const char persistence = relation->rd_rel->relpersistence;
  FlushRelationBuffers(relation);
  SMgrRelation copy = create_storage(locator, persistence);
  RelationCopyStorage(RelationGetSmgr(relation), copy, MAIN_FORKNUM, persistence);
  RelationDropStorage(relation);
  smgrclose(copy);
}

void copy_rows(Relation from, Relation to) {
  history::require_whole_present(from);
  const pg::FreshSnapshot snapshot;
  TupleTableSlot* slot = pg::call(table_slot_create, from, nullptr);
  const CommandId command = pg::call(GetCurrentCommandId, true);
  if (is_being_sorted(from)) {
    scan_in_key_order(from, list_pieces(from, nullptr), [&](const TupleTableSlot* row) {
      ExecClearTuple(slot);
      std::copy_n(row->tts_values, from->rd_att->natts, slot->tts_values);
      std::copy_n(row->tts_isnull, from->rd_att->natts, slot->tts_isnull);
      ExecStoreVirtualTuple(slot);
      overlays::insert(to, {&slot, 1}, command);
    });
  } else {
    for (TableScan scan(from->rd_id, list_pieces(from, nullptr)); scan.advance(true);) {
      pg::check_for_interrupts();
      scan.read(slot);
      overlays::insert(to, {&slot, 1}, command);
    }
  }
  pg::call(ExecDropSingleTupleTableSlot, slot);
  pg::call(table_finish_bulk_insert, to, 0);
}

// For VACUUM FULL and CLUSTER. Unless they are to be sorted, the rows stay where they are, so that
// older snapshots still see them.
void copy_for_cluster(Relation from, Relation to, Relation /*index*/, bool /*use_sort*/,
                      TransactionId /*oldest_xmin*/, TransactionId* frozen_xid,
                      MultiXactId* frozen_multixact, double* rows, double* /*removed_rows*/,
                      double* /*recently_dead_rows*/) {
  *frozen_xid = InvalidTransactionId;
  *frozen_multixact = InvalidMultiXactId;
  pg::entry([&] {
    *rows = static_cast<double>(estimate_rows(from));
    // PostgreSQL is about to forget the defaults that columns were added with.
    const TupleConstr* constraints = from->rd_att->constr;
    if (is_being_sorted(from) || (constraints != nullptr && constraints->missing != nullptr)) {
      copy_rows(from, to);
    } else {
      copy_generation(from, to);
    }
  });
}

// Counts the blocks that row ids stand for, since ANALYZE samples by block.
uint64 size(Relation relation, ForkNumber fork) {
  if (fork != MAIN_FORKNUM && fork != InvalidForkNumber) return 0;
  const RowId ids = pg::entry([&] {
    const auto generation = read_generation(relation);
    return generation ? generation->next_row_id : 0;
  });
  return (ids + kRowsPerBlock - 1) / kRowsPerBlock * BLCKSZ;
}

void estimate_size(Relation relation, int32* widths, BlockNumber* pages, double* rows,
                   double* all_visible_share) {
  // As for heap: a plan for a new, empty table should survive its filling.
  constexpr double kRowsOfNewTable = 1000;
  *rows = static_cast<double>(pg::entry([&] { return estimate_rows(relation); }));
  if (*rows == 0 && relation->rd_rel->reltuples < 0) *rows = kRowsOfNewTable;
  *pages = pages_for(relation, widths, *rows);
  *all_visible_share = 0;
}

}  // namespace

BlockNumber pages_for(Relation relation, int32* widths, double rows) {
  const double bytes = rows * get_rel_data_width(relation, widths);
  return static_cast<BlockNumber>(std::min<double>(std::ceil(bytes / BLCKSZ), MaxBlockNumber));
}

void set_relation_callbacks(TableAmRoutine& routine) {
  routine.relation_set_new_filelocator = set_new_file;
  routine.relation_nontransactional_truncate = truncate_in_place;
  routine.relation_copy_data = copy_file;
  routine.relation_copy_for_cluster = copy_for_cluster;

  routine.relation_size = size;
  routine.relation_needs_toast_table = [](Relation) { return false; };
  routine.relation_estimate_size = estimate_size;
}

}  // namespace tarn::access
