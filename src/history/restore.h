// Makes a table hold what it held at a snapshot, by deleting and inserting the rows that differ.
//
// No trigger fires: one could alter the rows, and ON DELETE CASCADE would take the children of a
// row that is only being put back. Foreign keys are checked at the end instead.
#pragma once

#include "pg/server.h"

namespace tarn::history {

void restore(Oid table, int64_t snapshot);

}  // namespace tarn::history
