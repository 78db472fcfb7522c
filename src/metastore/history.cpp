// table_changes and restore_table. The planner takes care of table_at.
#include "history/changes.h"
#include "history/points.h"
#include "history/restore.h"
#include "history/scan_point.h"
#include "metastore/forwarding.h"
#include "metastore/names.h"

namespace tarn::metastore {
namespace {

int64_t snapshot_argument(const Call& call, int index) {
  return history::snapshot_at(history::moment_of(call.type(index), call.info()->args[index]));
}

void table_changes(const Call& call) {
  const Oid table = history::table_of_row_type(call.type(0));
  const int64_t after = snapshot_argument(call, 1);
  const int64_t through = snapshot_argument(call, 2);
  call.begin_rows();
  const Datum inserted = text_datum("insert");
  const Datum deleted = text_datum("delete");
  history::visit_changes(table, after, through, [&](const history::RowEvent& event) {
    call.add_row({Int64GetDatum(event.snapshot), event.is_insert ? inserted : deleted, event.row});
  });
}

void restore_table(const Call& call) {
  call.require_writable();
  const Oid table = find_any_table(call);
  require_owner_or_admin(table);
  require_all_rows(table);
  if (pg::call(get_rel_relkind, table) == RELKIND_MATVIEW) {
    throw Error(sqlstate::kWrongObjectType, "cannot restore a materialized view", {},
                "Refresh it.");
  }
  history::restore(table, snapshot_argument(call, 1));
}

}  // namespace

TARN_CATALOG_FUNCTION(table_changes, table_changes_from_node)
TARN_CATALOG_FUNCTION(restore_table, forward_change)

}  // namespace tarn::metastore
