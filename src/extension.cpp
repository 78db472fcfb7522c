// Loads Tarn into the server.
#include "pg/server.h"

#include "access/hooks.h"
#include "access/placement.h"
#include "maintenance/launcher.h"
#include "metastore/log_filter.h"
#include "metastore/views.h"
#include "node/session.h"
#include "openmetadata/hooks.h"
#include "pg/engine_shares.h"
#include "pg/settings.h"
#include "pg/shortcuts.h"
#include "pushdown/planner.h"
#include "timeseries/hooks.h"
#include "txn/transaction.h"
#include "wal/file_log.h"

namespace {

void install_hooks() {
  tarn::node::Session::install_callbacks();  // first, so that they run last
  tarn::txn::install_callbacks();
  tarn::access::install_object_hook();
  tarn::access::install_utility_hook();
  tarn::access::install_executor_hook();
  tarn::pushdown::install_planner_hooks();
  tarn::metastore::install_log_filter();
  tarn::metastore::install_view_hook();
  tarn::timeseries::install_snapshot_checks();
  tarn::openmetadata::install_ddl_hooks();
  tarn::openmetadata::install_usage_hooks();
}

}  // namespace

extern "C" {
PG_MODULE_MAGIC;

void _PG_init() {
  // A backend without the hooks could drop a lake table unnoticed.
  if (!process_shared_preload_libraries_in_progress) {
    ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
            errmsg("tarn must be loaded when the server starts"),
            errhint("Add tarn to shared_preload_libraries and restart the server."));
  }
  tarn::openmetadata::define_settings();
  tarn::timeseries::define_worker_settings();
  tarn::settings::define();  // last, since it reserves the prefix
  tarn::pg::shares::request_ledger();
  tarn::access::register_label_provider();
  tarn::wal::register_resource_manager();
  tarn::pg::install_behind_shortcuts(install_hooks);
  tarn::openmetadata::install_query_hooks();
  if (!IsBinaryUpgrade) tarn::maintenance::register_launcher();
}
}
