// Sequential, TID and ANALYZE scans.
#include "access/callbacks.h"

extern "C" {
#include <commands/vacuum.h>
#include <common/pg_prng.h>
#include <pgstat.h>
#include <storage/read_stream.h>
}

#include "table/contents.h"
#include "table/generation.h"
#include "table/table_scan.h"

namespace tarn::access {
namespace {

struct Scan {
  TableScanDescData base;
  pg::Owned<TableScan>* rows;
  double sampled_share;  // of the rows that ANALYZE asks for
};

Scan& scan_of(TableScanDesc descriptor) { return *reinterpret_cast<Scan*>(descriptor); }
TableScan& rows_of(TableScanDesc descriptor) { return scan_of(descriptor).rows->get(); }

// ANALYZE keeps 300 rows for each unit of its target, out of as many blocks. Converting every row
// of those blocks would be most of its time, so it is offered a random few times as many.
double sampled_share(Relation relation) {
  int target = default_statistics_target;
  for (int number = 1; number <= relation->rd_att->natts; ++number) {
    pg::call([&] {
      HeapTuple tuple = SearchSysCacheAttNum(relation->rd_id, static_cast<int16>(number));
      if (tuple == nullptr) return;
      bool is_null = true;
      const Datum own = SysCacheGetAttr(ATTNUM, tuple, Anum_pg_attribute_attstattarget, &is_null);
      if (!is_null) target = std::max<int>(target, DatumGetInt16(own));
      ReleaseSysCache(tuple);
    });
  }
  const double kept = 300.0 * target;
  const auto rows = static_cast<double>(estimate_rows(relation));
  return std::min(1.0, 8 * kept / std::clamp(rows, 1.0, kept * kRowsPerBlock));
}

TableScanDesc begin(Relation relation, Snapshot snapshot, int key_count, ScanKeyData* /*keys*/,
                    ParallelTableScanDesc parallel, uint32 flags) {
  return pg::entry([&] {
    if (key_count > 0) pg::refuse("scan keys");
    if (parallel != nullptr) pg::refuse("parallel scans");
    if ((flags & SO_TYPE_SAMPLESCAN) != 0) pg::refuse("TABLESAMPLE");
    auto* scan = static_cast<Scan*>(pg::call(palloc0, sizeof(Scan)));
    scan->base = {.rs_rd = relation, .rs_snapshot = snapshot, .rs_flags = flags};
    scan->rows = pg::Owned<TableScan>::make(relation, snapshot);
    if ((flags & SO_TYPE_ANALYZE) != 0) scan->sampled_share = sampled_share(relation);
    pg::call([&] {
      RelationIncrementReferenceCount(relation);
      if ((flags & SO_TYPE_SEQSCAN) != 0) pgstat_count_heap_scan(relation);
    });
    return &scan->base;
  });
}

void end(TableScanDesc descriptor) {
  scan_of(descriptor).rows->destroy();
  RelationDecrementReferenceCount(descriptor->rs_rd);
  if ((descriptor->rs_flags & SO_TEMP_SNAPSHOT) != 0) UnregisterSnapshot(descriptor->rs_snapshot);
  pfree(descriptor);
}

void rescan(TableScanDesc descriptor, ScanKeyData* /*keys*/, bool /*set_options*/,
            bool /*allow_strategy*/, bool /*allow_sync*/, bool /*allow_page_mode*/) {
  rows_of(descriptor).restart();
}

bool next_row(TableScanDesc descriptor, ScanDirection direction, TupleTableSlot* slot) {
  CHECK_FOR_INTERRUPTS();
  if (!rows_of(descriptor).advance(!ScanDirectionIsBackward(direction))) {
    ExecClearTuple(slot);
    return false;
  }
  pg::entry([&] { rows_of(descriptor).read(slot); });
  pgstat_count_heap_getnext(descriptor->rs_rd);
  return true;
}

void set_tid_range(TableScanDesc descriptor, ItemPointer lowest, ItemPointer highest) {
  // The number of ids whose TID is below this offset of the TID's block.
  const auto ids_below = [](ItemPointer tid, int64_t offset) {
    return (ItemPointerGetBlockNumberNoCheck(tid) * kRowsPerBlock) +
           std::clamp<int64_t>(offset - 1, 0, kRowsPerBlock);
  };
  const RowId first = ids_below(lowest, lowest->ip_posid);
  rows_of(descriptor).restart({first, ids_below(highest, highest->ip_posid + 1) - first});
}

bool fetch_row(Relation relation, ItemPointer tid, Snapshot snapshot, TupleTableSlot* slot) {
  return pg::entry([&] {
    const auto id = row_id_of(*tid);
    if (!id) return false;
    TableScan scan(relation, snapshot);
    scan.restart({*id, 1});
    if (!scan.advance(true)) return false;
    scan.read(slot);
    pg::call(ExecMaterializeSlot, slot);
    return true;
  });
}

bool satisfies_snapshot(Relation relation, TupleTableSlot* slot, Snapshot snapshot) {
  return pg::entry([&] {
    TableScan scan(relation, snapshot);
    scan.restart({row_id_of(slot->tts_tid).value_or(-1), 1});
    return scan.advance(true);
  });
}

bool analyze_next_block(TableScanDesc descriptor, ReadStream* stream) {
  BufferAccessStrategy strategy = nullptr;
  const BlockNumber block = read_stream_next_block(stream, &strategy);
  if (block == InvalidBlockNumber) return false;
  rows_of(descriptor).restart({block * kRowsPerBlock, kRowsPerBlock});
  return true;
}

bool analyze_next_row(TableScanDesc descriptor, TransactionId /*oldest_xmin*/, double* live_rows,
                      double* /*dead_rows*/, TupleTableSlot* slot) {
  while (rows_of(descriptor).advance(true)) {
    *live_rows += 1;
    if (pg_prng_double(&pg_global_prng_state) >= scan_of(descriptor).sampled_share) continue;
    pg::entry([&] { rows_of(descriptor).read(slot); });
    return true;
  }
  ExecClearTuple(slot);
  return false;
}

}  // namespace

void set_scan_callbacks(TableAmRoutine& routine) {
  routine.scan_begin = begin;
  routine.scan_end = end;
  routine.scan_rescan = rescan;
  routine.scan_getnextslot = next_row;
  routine.scan_set_tidrange = set_tid_range;
  routine.scan_getnextslot_tidrange = next_row;
  routine.parallelscan_estimate = table_block_parallelscan_estimate;
  routine.parallelscan_initialize = table_block_parallelscan_initialize;
  routine.parallelscan_reinitialize = table_block_parallelscan_reinitialize;
  routine.tuple_fetch_row_version = fetch_row;
  routine.tuple_tid_valid = [](TableScanDesc, ItemPointer tid) {
    return row_id_of(*tid).has_value();
  };
  routine.tuple_get_latest_tid = [](TableScanDesc, ItemPointer) {};  // rows have one version
  routine.tuple_satisfies_snapshot = satisfies_snapshot;
  routine.scan_analyze_next_block = analyze_next_block;
  routine.scan_analyze_next_tuple = analyze_next_row;
  routine.scan_sample_next_block = [](auto...) { return false; };  // begin() refuses these scans
  routine.scan_sample_next_tuple = [](auto...) { return false; };
}

}  // namespace tarn::access
