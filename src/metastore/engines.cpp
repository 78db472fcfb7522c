// Shows each backend's share of the engines' budget.
#include "metastore/call.h"
#include "pg/engine_shares.h"
#include "pg/monitors.h"

namespace tarn::metastore {
namespace {

// As in pg_stat_activity, what others do takes pg_read_all_stats.
void engine_shares(const Call& call) {
  call.begin_rows();
  const auto has_role = [](Oid role) { return pg::call(has_privs_of_role, GetUserId(), role); };
  const bool sees_all = pg::is_monitor();
  for (const pg::shares::Report& report : pg::shares::of_all_backends()) {
    const auto shown = [&](Datum value) {
      return sees_all || has_role(report.role) ? std::optional(value) : std::nullopt;
    };
    call.add_row({Int32GetDatum(report.pid), ObjectIdGetDatum(report.database),
                  shown(text_datum(report.state)), shown(Int32GetDatum(report.share.threads)),
                  shown(Int64GetDatum(report.share.memory_bytes))});
  }
}

}  // namespace

TARN_SQL_FUNCTION(engine_shares)

}  // namespace tarn::metastore
