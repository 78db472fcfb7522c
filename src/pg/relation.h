// Open relations and snapshots as C++ objects.
#pragma once

#include "pg/guard.h"

namespace tarn::pg {

// The lock is kept to the end of the transaction.
class OpenRelation {
 public:
  OpenRelation(Oid oid, LOCKMODE lock) : relation_(call(relation_open, oid, lock)) {}
  ~OpenRelation() {
    release([&] { relation_close(relation_, NoLock); });
  }
  OpenRelation(const OpenRelation&) = delete;
  OpenRelation& operator=(const OpenRelation&) = delete;

  [[nodiscard]] Relation get() const { return relation_; }
  [[nodiscard]] Relation operator->() const { return relation_; }

 private:
  Relation relation_;
};

// Sees all that has committed by now, at any isolation level. It is the active snapshot while it
// lives.
class FreshSnapshot {
 public:
  FreshSnapshot()
      : snapshot_(call([] {
          // GetLatestSnapshot fails in parallel mode.
          InvalidateCatalogSnapshot();
          PushCopiedSnapshot(GetNonHistoricCatalogSnapshot(RelationRelationId));
          return GetActiveSnapshot();
        })) {}
  ~FreshSnapshot() { release(PopActiveSnapshot); }
  FreshSnapshot(const FreshSnapshot&) = delete;
  FreshSnapshot& operator=(const FreshSnapshot&) = delete;

  [[nodiscard]] Snapshot get() const { return snapshot_; }

 private:
  Snapshot snapshot_;
};

class VirtualSlot {
 public:
  explicit VirtualSlot(TupleDesc descriptor)
      : slot_(call(MakeSingleTupleTableSlot, descriptor, &TTSOpsVirtual)) {}
  ~VirtualSlot() {
    release([&] { ExecDropSingleTupleTableSlot(slot_); });
  }
  VirtualSlot(const VirtualSlot&) = delete;
  VirtualSlot& operator=(const VirtualSlot&) = delete;

  [[nodiscard]] TupleTableSlot* get() const { return slot_; }
  [[nodiscard]] TupleTableSlot* operator->() const { return slot_; }

 private:
  TupleTableSlot* slot_;
};

// With its schema, and quoted as SQL needs.
[[nodiscard]] std::string qualified_name(Oid relation);
[[nodiscard]] Oid relation_owner(Oid relation);

[[nodiscard]] inline std::string relation_name(Relation relation) {
  return RelationGetRelationName(relation);
}

// Whether the relation exists and is stored by Tarn. A partitioned table is not.
[[nodiscard]] bool is_lake_table(Oid relation);

[[nodiscard]] bool is_lake_method(Oid method);

// The lake access method, or InvalidOid where the extension is not installed.
[[nodiscard]] Oid lake_access_method();

}  // namespace tarn::pg
