// Expiring and hiding snapshots.
#include "maintenance/expiry.h"

extern "C" {
#include <commands/trigger.h>
}

#include "catalog/generations.h"
#include "catalog/snapshots.h"
#include "metastore/call.h"
#include "metastore/forwarding.h"
#include "pg/memory.h"

namespace tarn::metastore {
namespace {

TimestampTz parse_time(const std::string& text) {
  ErrorSaveContext errors{T_ErrorSaveContext};
  Datum time = 0;
  if (pg::call(DirectInputFunctionCallSafe, timestamptz_in, pg::copy_string(text), InvalidOid, -1,
               reinterpret_cast<Node*>(&errors), &time)) {
    return DatumGetTimestampTz(time);
  }
  fail_argument(fmt("invalid time \"{}\"", text));
}

std::string_view trim(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
  return text.substr(0, text.find_last_not_of(" \t\r\n") + 1);
}

std::vector<catalog::Load> loads_of_ids(const std::string& text) {
  const auto fail = [&] {
    fail_argument(fmt("invalid list of snapshots \"{}\"", text), "Write it as [1,2,3].");
  };
  const std::string_view list = trim(text);
  if (!list.starts_with('[') || !list.ends_with(']')) fail();
  const pg::FreshSnapshot now;
  const catalog::Timeline timeline(now.get());
  std::vector<catalog::Load> loads;
  for (const auto item : std::views::split(trim(list.substr(1, list.size() - 2)), ',')) {
    const auto id = pg::call(parse_moment, pg::copy_string(trim(std::string_view(item))));
    if (!id || id->kind != Moment::Kind::Snapshot) fail();
    if (!timeline.has(id->value)) fail_argument(fmt("snapshot {} does not exist", id->value));
    loads.append_range(catalog::list_loads(id->value, id->value) | std::views::as_rvalue);
  }
  return loads;
}

int64_t last_before(const catalog::Timeline& timeline, TimestampTz time) {
  return TIMESTAMP_IS_NOBEGIN(time) ? -1 : timeline.last_at(time - 1);
}

void expire(const Call& call, std::vector<catalog::Load> loads) {
  const int64_t rows = maintenance::expire(std::move(loads), call.name(), call.arguments());
  notice(NOTICE, fmt("expiry removed {} {}", rows, rows == 1 ? "row" : "rows"));
}

void expire_snapshot_on_time(const Call& call) {
  call.begin_admin_change();
  const TimestampTz start = parse_time(call.text(0));
  const TimestampTz end = parse_time(call.text(1));
  if (end < start) fail_argument("end_time is before start_time");
  const pg::FreshSnapshot now;
  const catalog::Timeline timeline(now.get());
  expire(call, catalog::list_loads(last_before(timeline, start) + 1, timeline.last_at(end)));
}

void expire_snapshot_on_ids(const Call& call) {
  call.begin_admin_change();
  expire(call, loads_of_ids(call.text(0)));
}

void expire_snapshot(const Call& call) {
  call.begin_admin_change();
  const std::string text = call.text(0);
  const pg::FreshSnapshot now;
  expire(call,
         trim(text).starts_with('[')
             ? loads_of_ids(text)
             : catalog::list_loads(0, last_before(catalog::Timeline(now.get()), parse_time(text))));
}

// The trigger on pga_snapshot.is_visible.
void check_hiding(const Call& call) {
  if (!CALLED_AS_TRIGGER(call.info())) fail_argument("check_hiding() is a trigger function");
  pg::require_admin("hide or show a snapshot");
  const auto* change = reinterpret_cast<TriggerData*>(call.info()->context);
  const catalog::Row snapshot(change->tg_relation->rd_att, change->tg_newtuple);
  if (snapshot.flag("is_visible")) return;
  const int64_t id = snapshot.number("snapshot_id");
  for (const catalog::Load& load : catalog::list_loads(id, id)) {
    const Oid table = catalog::relation_of(load.table_id);
    if (!pg::is_lake_table(table) || catalog::live_generation(load.table_id) != load.generation)
      continue;
    const pg::OpenRelation relation(table, RowExclusiveLock);
    maintenance::require_no_keys(relation.get());
    if (pg::call(RelationGetFKeyList, relation.get()) == NIL) continue;
    throw Error(sqlstate::kWrongState,
                fmt("rows of table \"{}\" cannot be hidden", pg::relation_name(relation.get())),
                "It has a foreign key, and what they refer to could be deleted meanwhile.");
  }
}

}  // namespace

TARN_CATALOG_FUNCTION(expire_snapshot_on_time, forward_change)
TARN_CATALOG_FUNCTION(expire_snapshot_on_ids, forward_change)
TARN_CATALOG_FUNCTION(expire_snapshot, forward_change)
TARN_SQL_FUNCTION(check_hiding)

}  // namespace tarn::metastore
