// Feeds a table's rows to an index that is being built or validated.
#include "access/callbacks.h"

extern "C" {
#include <access/sysattr.h>
#include <catalog/index.h>
#include <utils/tuplesort.h>
}

#include "catalog/claims.h"
#include "catalog/labels.h"
#include "history/scan_point.h"
#include "pg/nodes.h"
#include "pg/settings.h"
#include "table/contents.h"
#include "table/generation.h"
#include "table/table_scan.h"

namespace tarn::access {
namespace {

Attributes columns_of(Relation table, const IndexInfo& index) {
  Bitmapset* used = nullptr;
  pg::call(pull_varattnos, pg::as<Node>(index.ii_Expressions), 1, &used);
  pg::call(pull_varattnos, pg::as<Node>(index.ii_Predicate), 1, &used);
  const std::span keys(index.ii_IndexAttrNumbers, index.ii_NumIndexAttrs);
  const auto is_used = [&](int number) {
    return bms_is_member(number - FirstLowInvalidHeapAttributeNumber, used);
  };
  Attributes wanted = attributes_of(table->rd_att);
  std::erase_if(wanted, [&](const Attribute& column) {
    return !is_used(0) && !is_used(column.field.id) &&
           !std::ranges::contains(keys, column.field.id);
  });
  return wanted;
}

// Computes index entries from rows.
class EntryMaker {
 public:
  EntryMaker(Relation table, IndexInfo* index) : index_(index) {
    pg::call([&] {
      executor_ = CreateExecutorState();
      slot_ = table_slot_create(table, nullptr);
      GetPerTupleExprContext(executor_)->ecxt_scantuple = slot_;
      predicate_ = ExecPrepareQual(index->ii_Predicate, executor_);
    });
  }
  ~EntryMaker() {
    pg::release([&] {
      ExecDropSingleTupleTableSlot(slot_);
      FreeExecutorState(executor_);
    });
    index_->ii_ExpressionsState = NIL;  // they were in the executor's memory
    index_->ii_PredicateState = nullptr;
  }
  EntryMaker(const EntryMaker&) = delete;
  EntryMaker& operator=(const EntryMaker&) = delete;

  // Calls `use` under pg::call, unless the index leaves the scan's current row out.
  template <typename Use>
  void with_entry(TableScan& scan, Use use) {
    scan.read(slot_);
    pg::call([&] {
      CHECK_FOR_INTERRUPTS();
      ResetPerTupleExprContext(executor_);
      if (!ExecQual(predicate_, GetPerTupleExprContext(executor_))) return;
      FormIndexDatum(index_, slot_, executor_, values_.data(), nulls_.data());
      use(&slot_->tts_tid, values_.data(), nulls_.data());
    });
  }

 private:
  IndexInfo* index_;
  EState* executor_ = nullptr;
  TupleTableSlot* slot_ = nullptr;
  ExprState* predicate_ = nullptr;
  std::array<Datum, INDEX_MAX_KEYS> values_{};
  std::array<bool, INDEX_MAX_KEYS> nulls_{};
};

// BRIN summarises a range with the rows of running transactions, which only they can read.
void await_inserters(Relation table, Run ids) {
  const auto generation = read_generation(table);
  if (!generation || RelationUsesLocalBuffers(table)) return;
  for (const catalog::Claim& claim : catalog::list_claims(generation->id)) {
    if (claim.transaction == InvalidTransactionId) continue;
    if (claim.ids.first >= ids.end() || claim.ids.end() <= ids.first) continue;
    pg::call(XactLockTableWait, claim.transaction, nullptr, nullptr, XLTW_None);
  }
}

double build(Relation table, Relation index, IndexInfo* info, bool /*allow_sync*/,
             bool wants_uncommitted, bool /*report_progress*/, BlockNumber first_block,
             BlockNumber blocks, IndexBuildCallback add, void* build_state, TableScanDesc given) {
  return pg::entry([&] {
    const Run ids{first_block * kRowsPerBlock, blocks * kRowsPerBlock};
    if (info->ii_Unique || settings::as_of()) history::require_whole_present(table);
    if (catalog::is_kept_empty(index)) {
      if (given != nullptr) pg::call(table_endscan, given);
      return static_cast<double>(estimate_rows(table));
    }
    if (wants_uncommitted) await_inserters(table, ids);
    const pg::FreshSnapshot now;
    IndexedRows rows;
    if (given != nullptr || info->ii_Concurrent) {
      rows.pieces = list_pieces(table, given != nullptr ? given->rs_snapshot : now.get());
    } else {
      rows = list_indexed_rows(table);
    }
    if (given != nullptr) pg::call(table_endscan, given);

    TableScan scan(table->rd_id, std::move(rows.pieces), columns_of(table, *info));
    EntryMaker maker(table, info);
    double live_rows = 0;
    for (scan.restart(ids); scan.advance(true);) {
      const bool is_alive = !rows.deleted.contains(scan.id());
      live_rows += is_alive ? 1 : 0;
      maker.with_entry(scan, [&](ItemPointer tid, Datum* values, bool* nulls) {
        add(index, tid, values, nulls, is_alive, build_state);
      });
    }
    return live_rows;
  });
}

// The second pass of CREATE INDEX CONCURRENTLY: adds the rows that the first one missed.
void validate(Relation table, Relation index, IndexInfo* info, Snapshot snapshot,
              ValidateIndexState* state) {
  pg::entry([&] {
    if (catalog::is_kept_empty(index)) return;
    IdSet indexed;
    Datum encoded = 0;
    bool is_null = false;
    while (
        pg::call(tuplesort_getdatum, state->tuplesort, true, false, &encoded, &is_null, nullptr)) {
      ItemPointerData tid;
      itemptr_decode(&tid, DatumGetInt64(encoded));
      if (const auto id = row_id_of(tid)) indexed.add(*id);
    }
    TableScan scan(table->rd_id, list_pieces(table, snapshot), columns_of(table, *info));
    EntryMaker maker(table, info);
    while (scan.advance(true)) {
      state->htups += 1;
      if (indexed.contains(scan.id())) continue;
      maker.with_entry(scan, [&](ItemPointer tid, Datum* values, bool* nulls) {
        index_insert(index, values, nulls, tid, table,
                     info->ii_Unique ? UNIQUE_CHECK_YES : UNIQUE_CHECK_NO, false, info);
        state->tups_inserted += 1;
      });
    }
  });
}

}  // namespace

void set_index_build_callbacks(TableAmRoutine& routine) {
  routine.index_build_range_scan = build;
  routine.index_validate_scan = validate;
}

}  // namespace tarn::access
