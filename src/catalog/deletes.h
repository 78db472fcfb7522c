// Delete records: which row ids a snapshot deleted, and what became of each.
//
// Ids are grouped in buckets; a commit writes one record for a bucket in
// which it deletes many rows, and else one for each row. So a row's fate takes two index probes
// however many commits there have been. Compaction ends the records of rows that it drops, but a
// running statement may still hold such a row, so a look-up reads ended records too.
#pragma once

#include "catalog/snapshot_run.h"
#include "model/id_set.h"
#include "model/successor.h"

namespace tarn::catalog {

struct Deletion {
  Successor successor;
  TransactionId transaction;
};

// The ids deleted by the transactions that the snapshot sees and `counts` accepts.
[[nodiscard]] IdSet list_deletes(int64_t generation, Snapshot snapshot,
                                 const std::function<bool(TransactionId)>& counts = nullptr);

// The live records that drop_deletes() would merge.
[[nodiscard]] int64_t count_mergeable_deletes(int64_t generation, Snapshot snapshot);

struct DeleteRecord {
  Span span;
  bool is_moved;
  IdSet ids;
};
// The live records, and those that were ended after this snapshot.
void visit_deletes(int64_t generation, int64_t ended_after, Snapshot snapshot,
                   const std::function<void(DeleteRecord)>& visit);

// Remembers what it has read, so all its calls must be with snapshots that see the same deletes.
class DeleteLookup {
 public:
  explicit DeleteLookup(int64_t generation) : generation_(generation) {}

  // Without a snapshot, it takes a fresh one if it has to read the catalog.
  [[nodiscard]] std::optional<Deletion> find(RowId id, Snapshot snapshot);

 private:
  struct Record {
    IdSet ids;
    std::vector<int64_t> successors;  // in the order of the ids; empty if there are none
    TransactionId transaction;

    [[nodiscard]] Deletion of(RowId id) const;
  };

  struct Bucket {
    std::deque<Record> of_many;  // moved ones last, since they name no successors
    std::unordered_map<RowId, Deletion> of_one;
    int probes = 0;
    bool is_complete = false;
  };

  void read(Bucket& bucket, RowId id, Snapshot snapshot) const;

  int64_t generation_;
  std::unordered_map<int64_t, Bucket> buckets_;
};

// All below are part of the run's next snapshot.
void add_deletes(SnapshotRun& run, int64_t table_id, int64_t generation, const IdSet& ids,
                 const std::function<Successor(RowId)>& successor_of);

// For rows that no live file or batch holds any more. Also merges records where they are many.
void drop_deletes(SnapshotRun& run, int64_t table_id, int64_t generation, const IdSet& dropped);
void end_deletes(SnapshotRun& run, int64_t generation);

}  // namespace tarn::catalog
