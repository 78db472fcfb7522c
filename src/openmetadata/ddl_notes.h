// The objects that this transaction's DDL has touched.
//
// DDL is only noted as it runs. Versions are recorded from what PostgreSQL says of each noted
// object, before the commit or when the transaction reads the catalog, whichever comes first.
#pragma once

#include "pg/server.h"

namespace tarn::openmetadata {

void note_touch(Oid catalog, Oid object);

// Brings the versions in line with what has been noted since the last call.
void record_noted_versions();

}  // namespace tarn::openmetadata
