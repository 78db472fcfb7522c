#include "history/restore.h"

extern "C" {
#include <catalog/pg_constraint.h>
#include <commands/tablecmds.h>
#include <pgstat.h>
}

#include "history/past.h"
#include "history/scan_point.h"
#include "pg/progress.h"
#include "pg/scopes.h"
#include "table/generation.h"
#include "table/locks.h"
#include "table/overlays.h"
#include "table/row_loader.h"
#include "table/table_scan.h"
#include "txn/changes.h"

namespace tarn::history {
namespace {

// A domain can have gained a constraint since.
class DomainChecks {
 public:
  explicit DomainChecks(TupleDesc descriptor) {
    for (int i = 0; i < descriptor->natts; ++i) {
      if (pg::call(get_typtype, TupleDescAttr(descriptor, i)->atttypid) == TYPTYPE_DOMAIN)
        caches_[i] = nullptr;
    }
  }

  void check(const TupleTableSlot* row) {
    for (auto& [i, cache] : caches_) {
      pg::call(domain_check, row->tts_values[i], row->tts_isnull[i],
               TupleDescAttr(row->tts_tupleDescriptor, i)->atttypid, &cache, CurrentMemoryContext);
    }
  }

 private:
  std::map<int, void*> caches_;  // by column
};

// Returns whether any row differed.
bool restore_rows(Relation relation, int64_t snapshot) {
  // The table's checks, casts and index expressions are its owner's code.
  std::optional<pg::AsRole> as_owner;
  if (GetUserId() != relation->rd_rel->relowner) as_owner.emplace(relation->rd_rel->relowner);
  pg::call(CheckTableNotInUse, relation, "restore_table");
  lock_rows(relation, LockTupleExclusive);
  const pg::FreshSnapshot now;
  Past past = past_of(relation, snapshot);
  require_whole_present(relation);
  IdSet surplus = visible_ids(list_pieces(relation, now.get()));
  if (IsolationUsesXactSnapshot()) {
    const IdSet seen = visible_ids(list_pieces(relation, pg::call(GetTransactionSnapshot)));
    if (seen.size() != surplus.size() || seen.among(surplus).size() != seen.size()) {
      throw Error(sqlstate::kSerializationFailure,
                  "could not serialize access due to concurrent update");
    }
  }
  IdSet lost = visible_ids(past.pieces);
  if (const auto current = read_generation(relation); current && past.generation == current->id) {
    const IdSet unchanged = surplus.among(lost);
    surplus.remove(unchanged);
    lost.remove(unchanged);
  }
  if (surplus.empty() && lost.empty()) return false;

  pg::Progress progress("restore_table", relation->rd_id, lost.size());
  OwnDeletes& deletes = overlays::of(relation).deletes();
  const CommandId command = pg::call(GetCurrentCommandId, true);
  surplus.for_each([&](RowId id) {
    pg::check_for_interrupts();
    deletes.add(id, Successor::none(), command);
    pg::call(pgstat_count_heap_delete, relation);
  });
  pg::call(CommandCounterIncrement);
  RowLoader loader(relation, false);
  const pg::VirtualSlot row(relation->rd_att);
  DomainChecks domains(relation->rd_att);
  for (TableScan scan(relation->rd_id, only(std::move(past.pieces), std::move(lost)));
       scan.advance(true);) {
    scan.read(row.get());
    domains.check(row.get());
    loader.insert(row.get());
    progress.advance();
  }
  loader.finish();
  return true;
}

// Of a partition's constraint, the one that was declared.
FormData_pg_constraint root_constraint(Oid constraint) {
  return pg::call([&] {
    FormData_pg_constraint form{.conparentid = constraint};
    while (form.conparentid != InvalidOid) {
      HeapTuple tuple = SearchSysCache1(CONSTROID, ObjectIdGetDatum(form.conparentid));
      if (tuple == nullptr) elog(ERROR, "constraint %u has vanished", form.conparentid);
      form = *static_cast<Form_pg_constraint>(GETSTRUCT(tuple));
      ReleaseSysCache(tuple);
    }
    return form;
  });
}

// Those that it has and those that refer to it, by OID.
std::map<Oid, FormData_pg_constraint> foreign_keys_of(Relation relation) {
  std::vector<Oid> constraints;
  for (int i = 0; relation->trigdesc != nullptr && i < relation->trigdesc->numtriggers; ++i) {
    const Trigger& trigger = relation->trigdesc->triggers[i];
    if (RI_FKey_trigger_type(trigger.tgfoid) != RI_TRIGGER_NONE)
      constraints.push_back(trigger.tgconstraint);
  }
  std::map<Oid, FormData_pg_constraint> keys;
  for (const Oid constraint : constraints) {
    const FormData_pg_constraint key = root_constraint(constraint);
    keys.emplace(key.oid, key);
  }
  return keys;
}

void check_foreign_key(FormData_pg_constraint key) {
  const pg::OpenRelation referring(key.conrelid, ShareRowExclusiveLock);
  const pg::OpenRelation referred(key.confrelid, ShareRowExclusiveLock);
  Trigger trigger{
      .tgname = NameStr(key.conname), .tgconstrrelid = key.confrelid, .tgconstraint = key.oid};
  if (pg::call(RI_Initial_Check, &trigger, referring.get(), referred.get())) return;
  throw Error(sqlstate::kInsufficientPrivilege,
              fmt("permission denied to check foreign key \"{}\"", NameStr(key.conname)),
              "That needs all rows of both its tables.");
}

}  // namespace

void restore(Oid table, int64_t snapshot) {
  std::map<Oid, FormData_pg_constraint> foreign_keys;
  bool has_changed = false;
  for (const Oid leaf : lake_leaves(table, ExclusiveLock)) {
    const pg::OpenRelation relation(leaf, NoLock);
    if (!restore_rows(relation.get(), snapshot)) continue;
    has_changed = true;
    foreign_keys.merge(foreign_keys_of(relation.get()));
  }
  std::ranges::for_each(foreign_keys | std::views::values, check_foreign_key);
  if (!has_changed) return;
  const pg::JsonObject arguments{{"table_name", pg::qualified_name(table)},
                                 {"snapshot", std::to_string(snapshot)}};
  txn::defer([=](catalog::SnapshotRun& run) { run.log("restore_table", arguments); });
}

}  // namespace tarn::history
