// Which objects the current transaction has touched.
//
// Only *that* something changed is kept. At commit the catalog is brought in line with what
// PostgreSQL then says of the object, so no statement and no savepoint needs logic of its own.
#pragma once

#include "pg/server.h"

namespace tarn::txn {

enum class Change : uint8_t {
  Definition,      // a table was created, altered, rewritten or dropped
  Truncation,      // a table was emptied
  Schema,          // a schema was renamed or dropped
  StorageDropped,  // the database with this OID, or the extension in it, was dropped
};

void note(Change change, Oid object);

// In the order first noted, each once.
[[nodiscard]] std::vector<Oid> noted(Change change);

void forget_changes(SubTransactionId from) noexcept;

}  // namespace tarn::txn
