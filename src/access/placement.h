// Keeps a table's storage, Hive keys and sort key, which are labels, true to what can be done with
// it.
#pragma once

#include "pg/server.h"

namespace tarn::access {

void register_label_provider();

// Gives a table that is being created, or turned into a lake table, tarn.default_storage.
void place_new_table(Oid relation);

// These two take any statement. The first refuses to drop a Hive key, and to copy a database whose
// files are on other storages.
void check_placement_before(Node* statement);
void finish_label_statement();

}  // namespace tarn::access
