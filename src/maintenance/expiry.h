// AXE's expiry: the rows that some snapshots loaded leave their tables.
#pragma once

#include "catalog/loads.h"

namespace tarn::maintenance {

// Returns the number of rows. `kind` and `arguments` are for the log.
int64_t expire(std::vector<catalog::Load> loads, const char* kind, const pg::JsonObject& arguments);

// Rows that expire or are hidden fire no trigger, so nothing may refer to them. Throws if something
// could.
void require_no_keys(Relation relation);

}  // namespace tarn::maintenance
