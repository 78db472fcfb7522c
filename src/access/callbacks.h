// The table access method's callbacks, a group to a file.
#pragma once

#include "pg/server.h"

namespace tarn::access {

[[nodiscard]] const TupleTableSlotOps* slot_operations();

void set_scan_callbacks(TableAmRoutine& routine);
void set_write_callbacks(TableAmRoutine& routine);
void set_fetch_callbacks(TableAmRoutine& routine);
void set_index_build_callbacks(TableAmRoutine& routine);
void set_vacuum_callback(TableAmRoutine& routine);
void set_relation_callbacks(TableAmRoutine& routine);
// After all the others.
void set_remote_callbacks(TableAmRoutine& routine);

// What so many rows would take in a heap table.
[[nodiscard]] BlockNumber pages_for(Relation relation, int32* widths, double rows);

}  // namespace tarn::access
