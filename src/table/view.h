// Where to look for a lake table's rows under one snapshot.
#pragma once

#include "catalog/tables.h"
#include "table/generation.h"
#include "table/overlay.h"

namespace tarn {

// Any snapshot but an MVCC one sees all that has committed by now, and all of this transaction's
// changes. The catalog is then read with a fresh MVCC snapshot: under SnapshotSelf, a commit in the
// middle of a scan could hide a row that it only moves.
struct View {
  View(Relation relation, Snapshot snapshot);

  // Calls `read` with the snapshot for the catalog.
  template <typename Read>
  auto in_catalog(Read read) const {
    return catalog_snapshot != nullptr ? read(catalog_snapshot) : read(pg::FreshSnapshot().get());
  }

  // Null if the backend has no changes of its own. It can come and go between statements.
  [[nodiscard]] Overlay* overlay() const;

  std::optional<int64_t> generation;         // nothing before the first write
  std::optional<catalog::TableEntry> table;  // nothing if the catalog lists no rows of it
  Snapshot catalog_snapshot = nullptr;
  CommandId command = InvalidCommandId;  // own changes count if they are from before this
};

}  // namespace tarn
