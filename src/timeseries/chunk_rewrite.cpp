// Moves the rows of chunks between heap and Parquet, and out of the DEFAULT partition.
//
// ALTER TABLE would shut readers out for the whole copy, and could not sort. Here only writers of
// the chunk wait, until the short exchange of files at the end.
#include "catalog/labels.h"
#include "pg/call.h"
#include "pg/lock_waits.h"
#include "pg/progress.h"
#include "pg/relation.h"
#include "pg/scopes.h"
#include "table/overlays.h"

extern "C" {
#include <access/multixact.h>
#include <catalog/pg_am.h>
#include <catalog/pg_collation.h>
#include <commands/cluster.h>
#include <commands/tablecmds.h>
#include <executor/spi.h>
#include <pgstat.h>
#include <storage/predicate.h>
#include <utils/tuplesort.h>
#include <utils/typcache.h>
}

namespace tarn::timeseries {
namespace {

using pg::Call;

constexpr int64_t kRowsBetweenLooks = 16'384;

std::span<Datum> elements_of(Datum array, Oid type) {
  Datum* elements = nullptr;
  int count = 0;
  pg::call([&] {
    deconstruct_array_builtin(DatumGetArrayTypeP(array), type, &elements, nullptr, &count);
  });
  return {elements, static_cast<size_t>(count)};
}

// Text in byte order, which is that of the files' bounds. Null if no column can be sorted.
Tuplesortstate* begin_sort(Relation table, std::span<const Datum> names) {
  std::vector<AttrNumber> columns;
  std::vector<Oid> operators;
  std::vector<Oid> collations;
  for (const Datum name : names) {
    const AttrNumber number =
        pg::call([&] { return get_attnum(table->rd_id, TextDatumGetCString(name)); });
    const FormData_pg_attribute& column = *TupleDescAttr(table->rd_att, number - 1);
    const Oid less = pg::call(lookup_type_cache, column.atttypid, TYPECACHE_LT_OPR)->lt_opr;
    if (less == InvalidOid) continue;
    columns.push_back(number);
    operators.push_back(less);
    collations.push_back(column.attcollation != InvalidOid ? C_COLLATION_OID : InvalidOid);
  }
  if (columns.empty()) return nullptr;
  auto* nulls_first = static_cast<bool*>(pg::call(palloc0, columns.size()));
  return pg::call(tuplesort_begin_heap, table->rd_att, static_cast<int>(columns.size()),
                  columns.data(), operators.data(), collations.data(), nulls_first,
                  maintenance_work_mem, nullptr, TUPLESORT_NONE);
}

class Copy {
 public:
  Copy(Oid from, Oid to, const char* command)
      : from_(from, NoLock),
        to_(to, AccessExclusiveLock),
        progress_(command, from, std::max(from_->rd_rel->reltuples, 0.0F)) {}

  // Returns the number of rows.
  int64_t run(std::span<const Datum> order) {
    const pg::FreshSnapshot now;
    Tuplesortstate* sort = begin_sort(from_.get(), order);
    TupleTableSlot* row = pg::call(table_slot_create, from_.get(), nullptr);
    TableScanDesc scan = pg::call(table_beginscan, from_.get(), now.get(), 0, nullptr);
    while (pg::call(table_scan_getnextslot, scan, ForwardScanDirection, row)) {
      take_turn();
      sort != nullptr ? pg::call(tuplesort_puttupleslot, sort, row) : insert(row);
    }
    pg::call(ExecDropSingleTupleTableSlot, row);
    pg::call(table_endscan, scan);
    if (sort != nullptr) insert_sorted(sort);
    pg::call(table_finish_bulk_insert, to_.get(), 0);
    if (pg::is_lake_table(to_->rd_id)) overlays::of(to_.get()).write_all();
    return rows_;
  }

 private:
  void take_turn() {
    pg::check_for_interrupts();
    if (AmBackgroundWorkerProcess() && ++turns_ % kRowsBetweenLooks == 0 &&
        pg::is_awaited(from_.get(), ExclusiveLock))
      pg::give_way();
  }

  void insert_sorted(Tuplesortstate* sort) {
    pg::call(tuplesort_performsort, sort);
    TupleTableSlot* row = pg::call(MakeSingleTupleTableSlot, from_->rd_att, &TTSOpsMinimalTuple);
    while (pg::call(tuplesort_gettupleslot, sort, true, false, row, nullptr)) {
      take_turn();
      insert(row);
    }
    pg::call(ExecDropSingleTupleTableSlot, row);
    pg::call(tuplesort_end, sort);
  }

  // Through a slot of the new table, so that columns that were added with a default get their
  // values.
  void insert(TupleTableSlot* row) {
    pg::call([&] {
      slot_getallattrs(row);
      ExecClearTuple(output_.get());
      for (int i = 0; i < to_->rd_att->natts; ++i) {
        output_->tts_values[i] = row->tts_values[i];
        output_->tts_isnull[i] =
            row->tts_isnull[i] || TupleDescCompactAttr(to_->rd_att, i)->attisdropped;
      }
      table_tuple_insert(to_.get(), ExecStoreVirtualTuple(output_.get()), GetCurrentCommandId(true),
                         TABLE_INSERT_SKIP_FSM, nullptr);
    });
    ++rows_;
    progress_.advance();
  }

  pg::OpenRelation from_;
  pg::OpenRelation to_;
  pg::VirtualSlot output_{to_->rd_att};
  pg::Progress progress_;
  int64_t rows_ = 0;
  int64_t turns_ = 0;
};

Oid make_successor(Oid table, Oid access_method) {
  const pg::OpenRelation relation(table, ExclusiveLock);
  pg::call(CheckTableNotInUse, relation.get(), "rewrite");
  return pg::call(make_new_heap, table, relation->rd_rel->reltablespace, access_method,
                  relation->rd_rel->relpersistence, ExclusiveLock);
}

void exchange(Oid table, Oid successor, bool is_to_lake) {
  pg::call(TransferPredicateLocksToHeapRelation,
           pg::OpenRelation(table, AccessExclusiveLock).get());
  if (is_to_lake) {
    catalog::Placement placement = catalog::placement_of(table);
    placement.has_empty_indexes = true;
    catalog::set_placement(table, placement);
  }
  pg::call([&] {
    finish_heap_swap(table, successor, false, false, true, true, RecentXmin, ReadNextMultiXactId(),
                     get_rel_persistence(table));
    CommandCounterIncrement();
  });
}

// Of the tables that make up one chunk. Returns their rows.
Datum rewrite_chunk(const Call& call) {
  const bool is_to_lake = call.flag(1);
  std::vector<std::pair<Oid, Oid>> successors;
  int64_t rows = 0;
  for (const Datum table : elements_of(call.datum(0), OIDOID)) {
    const Oid successor =
        make_successor(table, is_to_lake ? pg::lake_access_method() : HEAP_TABLE_AM_OID);
    rows += Copy(table, successor, is_to_lake ? "tier_chunk" : "untier_chunk")
                .run(elements_of(call.datum(2), TEXTOID));
    successors.emplace_back(table, successor);
  }
  for (const auto& [table, successor] : successors) exchange(table, successor, is_to_lake);
  return Int64GetDatum(rows);
}

// Deletes the rows of a heap table that meet a condition, and fires no trigger.
void remove_rows(const Call& call) {
  const pg::OpenRelation table(DatumGetObjectId(call.datum(0)), AccessExclusiveLock);
  const std::string sql =
      fmt("SELECT ctid FROM ONLY {} WHERE {}", pg::qualified_name(table->rd_id), call.text(1));
  const pg::AsRole as_owner(table->rd_rel->relowner);  // planning can run the owner's functions
  const pg::FreshSnapshot now;
  pg::call([&] {
    constexpr long kRowsPerFetch = 10'000;
    SPI_connect();
    Portal rows = SPI_cursor_open_with_args(nullptr, sql.c_str(), 0, nullptr, nullptr, nullptr,
                                            true, CURSOR_OPT_NO_SCROLL);
    for (SPI_cursor_fetch(rows, true, kRowsPerFetch); SPI_processed > 0;
         SPI_cursor_fetch(rows, true, kRowsPerFetch)) {
      for (HeapTuple row : std::span(SPI_tuptable->vals, SPI_processed)) {
        bool is_null = false;
        simple_table_tuple_delete(
            table.get(),
            DatumGetItemPointer(SPI_getbinval(row, SPI_tuptable->tupdesc, 1, &is_null)), now.get());
      }
      SPI_freetuptable(SPI_tuptable);
    }
    SPI_cursor_close(rows);
    SPI_finish();
    CommandCounterIncrement();
  });
}

}  // namespace

TARN_SQL_FUNCTION(rewrite_chunk)
TARN_SQL_FUNCTION(remove_rows)

}  // namespace tarn::timeseries
