// Which objects the current transaction has touched.
//
// Only *that* something changed is kept. At commit the catalog is brought in line with what
// PostgreSQL then says of the object, so no statement and no savepoint needs logic of its own.
#pragma once

#include "catalog/snapshot_run.h"

namespace tarn::txn {

enum class Change : uint8_t {
  Definition,      // a table was created, altered, rewritten or dropped
  Truncation,      // a table was emptied
  Placement,       // a table's labels were changed
  Call,            // a metastore function changed a table or schema by DDL, and logs that itself
  Schema,          // a schema was renamed or dropped
  StorageDropped,  // the database with this OID, or the extension in it, was dropped
};

void note(Change change, Oid object);

// After each ALTER TABLE. See catalog/layouts.h.
void note_layout(Relation relation);
[[nodiscard]] std::vector<std::string> noted_layouts(Oid table);

// What PostgreSQL does not know of, such as a storage, is published by the call that changed it.
using Step = std::function<void(catalog::SnapshotRun&)>;
void defer(Step step);
// For a step that must find all else of the transaction in the catalog.
void defer_to_the_end(Step step);

struct Deferred {
  Step step;
  std::set<Oid> awaits;  // the tables that were created or placed after the step before it
};
// In the order of the calls, then one without a step, and then those for the end.
[[nodiscard]] std::vector<Deferred> deferred_steps();
[[nodiscard]] bool has_deferred_steps();

// In the order first noted, each once.
[[nodiscard]] std::vector<Oid> noted(Change change);

void forget_changes(SubTransactionId from) noexcept;

}  // namespace tarn::txn
