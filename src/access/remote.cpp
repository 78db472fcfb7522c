// The callbacks in which a remote table differs from a lake table. It scans as one.
#include "access/callbacks.h"

#include "history/scan_point.h"
#include "node/remote_table.h"
#include "table/generation.h"
#include "table/table_scan.h"

namespace tarn::access {
namespace {

enum class Refused : uint8_t { Insert, Change, Lock, Index, Truncate };

// As a callback of any type.
template <Refused kWhat, typename Result, typename... Arguments>
Result refuse_on_node(Arguments... /*arguments*/) {
  constexpr std::array kWords{"INSERT and COPY FROM", "UPDATE and DELETE", "row locks", "indexes",
                              "TRUNCATE"};
  return pg::entry([&]() -> Result { node::refuse(kWords[std::to_underlying(kWhat)]); });
}

decltype(TableAmRoutine::relation_set_new_filelocator) set_new_lake_file = nullptr;

void set_first_file(Relation relation, const RelFileLocator* locator, char persistence,
                    TransactionId* frozen_xid, MultiXactId* frozen_multixact) {
  if (!RelFileLocatorEquals(*locator, relation->rd_locator))
    refuse_on_node<Refused::Truncate, void>();
  set_new_lake_file(relation, locator, persistence, frozen_xid, frozen_multixact);
}

// For a TID scan, and for the recheck of a statement that changes another table.
bool fetch_remote_row(Relation relation, ItemPointer tid, Snapshot snapshot, TupleTableSlot* slot) {
  return pg::entry([&] {
    const auto id = row_id_of(*tid);
    if (!id) return false;
    TableScan scan(relation->rd_id, history::contents_for_scan(relation, snapshot).pieces());
    scan.restart({*id, 1});
    if (!scan.advance(true)) return false;
    scan.read(slot);
    pg::call(ExecMaterializeSlot, slot);
    return true;
  });
}

void estimate_remote_size(Relation relation, int32* widths, BlockNumber* pages, double* rows,
                          double* all_visible_share) {
  *rows = static_cast<double>(pg::entry([&] { return node::prepare_planning(relation); }));
  *pages = pages_for(relation, widths, *rows);
  *all_visible_share = 0;
}

}  // namespace

// VACUUM and ANALYZE find the relation empty. So they need no connection, and pg_stats shows no
// value to a role that the catalog server would refuse.
void set_remote_callbacks(TableAmRoutine& routine) {
  routine.tuple_insert = refuse_on_node<Refused::Insert>;
  routine.multi_insert = refuse_on_node<Refused::Insert>;
  routine.tuple_insert_speculative = refuse_on_node<Refused::Insert>;
  routine.finish_bulk_insert = refuse_on_node<Refused::Insert>;
  routine.tuple_delete = refuse_on_node<Refused::Change>;
  routine.tuple_update = refuse_on_node<Refused::Change>;
  routine.tuple_lock = refuse_on_node<Refused::Lock>;
  routine.index_build_range_scan = refuse_on_node<Refused::Index>;
  routine.relation_nontransactional_truncate = refuse_on_node<Refused::Truncate>;
  set_new_lake_file = std::exchange(routine.relation_set_new_filelocator, set_first_file);
  routine.relation_copy_for_cluster = [](Relation, Relation, Relation, bool, TransactionId,
                                         TransactionId* frozen_xid, MultiXactId* frozen_multixact,
                                         double*, double*, double*) {
    *frozen_xid = *frozen_multixact = InvalidTransactionId;
  };
  routine.tuple_fetch_row_version = fetch_remote_row;
  routine.tuple_get_latest_tid = [](TableScanDesc, ItemPointer) {};
  routine.relation_estimate_size = estimate_remote_size;
}

}  // namespace tarn::access
