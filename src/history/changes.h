// What turned a table at one snapshot into the table at a later one.
#pragma once

#include "pg/server.h"

namespace tarn::history {

struct RowEvent {
  int64_t snapshot;  // the last of its transaction
  bool is_insert;
  Datum row;  // of the table's row type
};

// The caller's privileges and policies apply. Rows come in no particular order.
void visit_changes(Oid table, int64_t after, int64_t through,
                   const std::function<void(const RowEvent&)>& visit);

}  // namespace tarn::history
