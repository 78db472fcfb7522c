// Inserting, changing and locking rows.
#include "access/callbacks.h"

extern "C" {
#include <pgstat.h>
}

#include "table/generation.h"
#include "table/overlays.h"
#include "txn/changes.h"

namespace tarn::access {
namespace {

void insert_rows(Relation relation, TupleTableSlot** slots, int count, CommandId command,
                 int /*options*/, BulkInsertStateData* /*state*/) {
  pg::entry([&] { overlays::insert(relation, {slots, static_cast<size_t>(count)}, command); });
  pgstat_count_heap_insert(relation, count);
}

void insert_row(Relation relation, TupleTableSlot* slot, CommandId command, int options,
                BulkInsertStateData* state) {
  insert_rows(relation, &slot, 1, command, options, state);
}

void finish_bulk_insert(Relation relation, int /*options*/) {
  if (owner_of(relation) == relation->rd_id) return;
  pg::entry([&] {
    ensure_generation(relation);  // older snapshots must notice even a rewrite that left no rows
    txn::note(txn::Change::Definition, owner_of(relation));
  });
}

TM_Result refuse(const char* what) {
  return pg::entry([&]() -> TM_Result { pg::refuse(what); });
}

}  // namespace

void set_write_callbacks(TableAmRoutine& routine) {
  routine.tuple_insert = insert_row;
  routine.multi_insert = insert_rows;
  routine.finish_bulk_insert = finish_bulk_insert;
  routine.tuple_insert_speculative = [](auto...) { refuse("ON CONFLICT"); };
  routine.tuple_complete_speculative = [](auto...) { refuse("ON CONFLICT"); };
  routine.tuple_delete = [](auto...) { return refuse("DELETE"); };
  routine.tuple_update = [](auto...) { return refuse("UPDATE"); };
  routine.tuple_lock = [](auto...) { return refuse("row locks"); };
}

}  // namespace tarn::access
