// The first snapshot, and the functions about the metastore as a whole.
#include "catalog/proxies.h"
#include "catalog/schemas.h"
#include "catalog/tables.h"
#include "maintenance/retention.h"
#include "metastore/ddl.h"
#include "metastore/forwarding.h"
#include "metastore/names.h"
#include "translate/allow_list.h"
#include "txn/changes.h"

namespace tarn::metastore {
namespace {

void write_first_snapshot(const Call& /*call*/) {
  catalog::SnapshotRun run;
  catalog::add_schema(run, find_schema(kMainSchema));
  catalog::add_default_storage(run);
  run.record(R"(created_schema:"main",created_storage:"default")");
}

void init(const Call& call) {
  call.require_admin();
  if (!call.flag(0)) {
    notice(INFO, "the metastore was initialized by CREATE EXTENSION, so there is nothing to do");
    return;
  }
  call.require_writable();
  catalog::lock_storages(true);
  const catalog::SnapshotRun keeps_others_from_committing;
  const auto is_any_lake = [](const std::vector<Oid>& tables) {
    return std::ranges::any_of(tables, pg::is_lake_table);
  };
  if (is_any_lake(catalog::list_relations()) || is_any_lake(txn::noted(txn::Change::Definition))) {
    throw Error(sqlstate::kDependentObjectsExist,
                "cannot initialize the metastore again while there are lake tables");
  }
  if (txn::has_deferred_steps() || !catalog::list_relations().empty()) {
    throw Error(sqlstate::kWrongState,
                "cannot initialize the metastore in a transaction that has changed it");
  }
  maintenance::remove_all_history();
  catalog::drop_all_proxies();
  execute_as_superuser("SELECT metastore.clear_catalog()");
  write_first_snapshot(call);
  pg::call(CommandCounterIncrement);
}

void engine_functions(const Call& call) {
  call.begin_rows();
  for (const Oid function : translate::allowed_functions())
    call.add_row({ObjectIdGetDatum(function)});
}

}  // namespace

TARN_SQL_FUNCTION(write_first_snapshot)
TARN_CATALOG_FUNCTION(init, forward_change)
TARN_SQL_FUNCTION(engine_functions)

}  // namespace tarn::metastore
