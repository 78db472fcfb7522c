// Sequential, TID range, sample and ANALYZE scans.
#include "access/callbacks.h"

extern "C" {
#include <access/tsmapi.h>
#include <commands/vacuum.h>
#include <common/pg_prng.h>
#include <pgstat.h>
#include <storage/read_stream.h>
}

#include "access/bitmap_scan.h"
#include "history/scan_point.h"
#include "node/remote_table.h"
#include "table/contents.h"
#include "table/generation.h"
#include "table/table_scan.h"

namespace tarn::access {
namespace {

struct State {
  State(Relation relation, Snapshot snapshot, uint32 flags) {
    if ((flags & SO_TYPE_BITMAPSCAN) != 0) {
      bitmap.emplace(relation, snapshot);
    } else if ((flags & SO_TYPE_TIDSCAN) == 0) {
      rows.emplace(relation->rd_id, (flags & SO_TYPE_ANALYZE) != 0
                                        ? list_pieces(relation, snapshot)
                                        : history::contents_for_scan(relation, snapshot).pieces());
    }
  }

  std::optional<TableScan> rows;
  std::optional<BitmapScan> bitmap;
  double analyzed_share = 1;  // of the rows that ANALYZE asks for
  BlockNumber blocks = 0;     // these two of a sample scan
  BlockNumber block = InvalidBlockNumber;
};

struct Scan {
  TableScanDescData base;
  pg::Owned<State>* state;
};

State& state_of(TableScanDesc descriptor) {
  return reinterpret_cast<Scan*>(descriptor)->state->get();
}
TableScan& rows_of(TableScanDesc descriptor) { return *state_of(descriptor).rows; }

// ANALYZE keeps 300 rows for each unit of its target, out of as many blocks. Converting every row
// of those blocks would be most of its time, so it is offered a random few times as many.
double analyzed_share(Relation relation) {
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

BlockNumber blocks_to_sample(Relation relation, TableScan& rows) {
  if (!node::is_remote(relation))
    return pg::call([&] { return RelationGetNumberOfBlocks(relation); });
  return rows.advance(false) ? (rows.id() / kRowsPerBlock) + 1 : 0;
}

TableScanDesc begin(Relation relation, Snapshot snapshot, int key_count, ScanKeyData* /*keys*/,
                    ParallelTableScanDesc parallel, uint32 flags) {
  return pg::entry([&] {
    if (key_count > 0) pg::refuse("scan keys");
    if (parallel != nullptr) pg::refuse("parallel scans");
    auto* scan = static_cast<Scan*>(pg::call(palloc0, sizeof(Scan)));
    scan->base = {.rs_rd = relation, .rs_snapshot = snapshot, .rs_flags = flags};
    scan->state = pg::Owned<State>::make(relation, snapshot, flags);
    State& state = scan->state->get();
    if ((flags & SO_TYPE_ANALYZE) != 0) state.analyzed_share = analyzed_share(relation);
    if ((flags & SO_TYPE_SAMPLESCAN) != 0) state.blocks = blocks_to_sample(relation, *state.rows);
    pg::call([&] {
      RelationIncrementReferenceCount(relation);
      if ((flags & SO_TYPE_SEQSCAN) != 0) pgstat_count_heap_scan(relation);
    });
    return &scan->base;
  });
}

void end(TableScanDesc descriptor) {
  reinterpret_cast<Scan*>(descriptor)->state->destroy();
  RelationDecrementReferenceCount(descriptor->rs_rd);
  if ((descriptor->rs_flags & SO_TEMP_SNAPSHOT) != 0) UnregisterSnapshot(descriptor->rs_snapshot);
  pfree(descriptor);
}

void rescan(TableScanDesc descriptor, ScanKeyData* /*keys*/, bool /*set_options*/,
            bool /*allow_strategy*/, bool /*allow_sync*/, bool /*allow_page_mode*/) {
  State& state = state_of(descriptor);
  if (state.rows) state.rows->restart();
  if (state.bitmap) state.bitmap->restart();
  state.block = InvalidBlockNumber;
}

bool read_if(bool has_row, TableScanDesc descriptor, TupleTableSlot* slot) {
  if (!has_row) {
    ExecClearTuple(slot);
    return false;
  }
  pg::entry([&] { rows_of(descriptor).read(slot); });
  return true;
}

bool next_row(TableScanDesc descriptor, ScanDirection direction, TupleTableSlot* slot) {
  CHECK_FOR_INTERRUPTS();
  const bool has_row = rows_of(descriptor).advance(!ScanDirectionIsBackward(direction));
  if (has_row) pgstat_count_heap_getnext(descriptor->rs_rd);
  return read_if(has_row, descriptor, slot);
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

bool next_in_bitmap(TableScanDesc descriptor, TupleTableSlot* slot, bool* recheck,
                    uint64* lossy_pages, uint64* exact_pages) {
  return pg::entry([&] {
    return state_of(descriptor)
        .bitmap->next(&descriptor->st.rs_tbmiterator, slot, recheck, lossy_pages, exact_pages);
  });
}

bool sample_next_block(TableScanDesc descriptor, SampleScanState* sample) {
  State& state = state_of(descriptor);
  if (state.blocks == 0) return false;
  const auto choose = sample->tsmroutine->NextSampleBlock;
  state.block = choose != nullptr ? choose(sample, state.blocks) : state.block + 1;
  return state.block < state.blocks;
}

bool sample_next_row(TableScanDesc descriptor, SampleScanState* sample, TupleTableSlot* slot) {
  const BlockNumber block = state_of(descriptor).block;
  while (const OffsetNumber offset =
             sample->tsmroutine->NextSampleTuple(sample, block, kRowsPerBlock)) {
    CHECK_FOR_INTERRUPTS();
    rows_of(descriptor).restart({(block * kRowsPerBlock) + offset - 1, 1});
    if (rows_of(descriptor).advance(true)) return read_if(true, descriptor, slot);
  }
  return read_if(false, descriptor, slot);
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
  bool is_chosen = false;
  while (!is_chosen && rows_of(descriptor).advance(true)) {
    *live_rows += 1;
    is_chosen = pg_prng_double(&pg_global_prng_state) < state_of(descriptor).analyzed_share;
  }
  return read_if(is_chosen, descriptor, slot);
}

}  // namespace

void set_scan_callbacks(TableAmRoutine& routine) {
  routine.scan_begin = begin;
  routine.scan_end = end;
  routine.scan_rescan = rescan;
  routine.scan_getnextslot = next_row;
  routine.scan_set_tidrange = set_tid_range;
  routine.scan_getnextslot_tidrange = next_row;
  routine.scan_bitmap_next_tuple = next_in_bitmap;
  routine.scan_sample_next_block = sample_next_block;
  routine.scan_sample_next_tuple = sample_next_row;
  routine.scan_analyze_next_block = analyze_next_block;
  routine.scan_analyze_next_tuple = analyze_next_row;
  routine.parallelscan_estimate = table_block_parallelscan_estimate;
  routine.parallelscan_initialize = table_block_parallelscan_initialize;
  routine.parallelscan_reinitialize = table_block_parallelscan_reinitialize;
}

}  // namespace tarn::access
