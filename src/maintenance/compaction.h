// Moves rows from inlined batches and from small, thinned or overlapping files into new files.
//
// Rows keep their ids, so indexes stay right and concurrent deletes still hit them: no reader or
// writer is locked out. The new files replace the old at commit.
#pragma once

#include "catalog/contents.h"
#include "model/merge_plan.h"
#include "txn/changes.h"

namespace tarn::maintenance {

struct Policy {
  const char* command;
  // Batches are flushed if there are this many, or if one is from this snapshot or an earlier one.
  size_t many_batches = 1;
  int64_t batches_due_by = INT64_MAX;
  // Files are left alone without an effort, and so are those of later snapshots.
  std::optional<Effort> effort;
  int64_t files_due_by = INT64_MAX;
  // Does a bounded step, and throws 55P03 rather than keep anybody waiting.
  bool yields = false;
};

// False if there was nothing to do.
bool compact(Relation relation, const Policy& policy);

struct Moved {
  std::vector<std::shared_ptr<const DataFile>> added;
  txn::Step step;  // for the commit
};

// Moves every batch that the active snapshot sees, and each of `files` by itself. The caller has
// had the maintenance lock since before that snapshot, and owns the storage. Nothing if there are
// none.
[[nodiscard]] std::optional<Moved> flush_and_rewrite(Relation relation,
                                                     std::span<const catalog::Stored> files,
                                                     const Policy& policy);

// Whether this transaction has moved rows of the table, which its commit is yet to record.
[[nodiscard]] bool has_pending_move(Oid table);

}  // namespace tarn::maintenance
