#include "history/points.h"

#include "catalog/purge.h"
#include "catalog/snapshots.h"
#include "convert/codec.h"
#include "pg/memory.h"
#include "pg/settings.h"
#include "table/locks.h"

namespace tarn::history {
namespace {

[[noreturn]] void fail(const std::string& message, std::string detail = {}, std::string hint = {}) {
  throw Error(sqlstate::kInvalidParameterValue, message, std::move(detail), std::move(hint));
}

[[noreturn]] void fail_too_old(int64_t snapshot, int64_t oldest) {
  fail(fmt("snapshot {} is older than the history that is kept", snapshot),
       fmt("The oldest that can be read is {}.", oldest),
       "tarn.history_retention sets how long history is kept.");
}

TimestampTz start_of_retention() {
  return GetCurrentTimestamp() - settings::history_retention_micros();
}

int64_t id_of(Moment moment, const catalog::Timeline& timeline) {
  if (moment.kind == Moment::Kind::Time) {
    const int64_t id = timeline.last_at(moment.value);
    if (id >= 0) return id;
    fail(fmt("{} is older than the history that is kept",
             pg::call(timestamptz_to_str, moment.value)),
         fmt("The first snapshot is of {}.", pg::call(timestamptz_to_str, timeline.time_of(0))));
  }
  if (!timeline.has(moment.value)) {
    fail(fmt("snapshot {} does not exist", moment.value),
         fmt("The newest is {}.", timeline.newest()));
  }
  const int64_t last = timeline.end_of_run(moment.value);
  if (last == moment.value) return last;
  fail(fmt("snapshot {} is in the middle of a transaction", moment.value), {},
       fmt("Use snapshot {}, the last of that transaction.", last));
}

}  // namespace

Moment moment_of(Oid type, NullableDatum argument) {
  if (argument.isnull) fail("the snapshot or time must not be NULL");
  if (type == INT8OID) return {Moment::Kind::Snapshot, DatumGetInt64(argument.value)};
  if (type == TIMESTAMPTZOID) return {Moment::Kind::Time, DatumGetTimestampTz(argument.value)};
  char* text = pg::copy_string(payload_of(argument.value));
  if (const auto moment = pg::call(parse_moment, text)) return *moment;
  fail(fmt("\"{}\" is neither a snapshot id nor a time", text));
}

int64_t snapshot_at(Moment moment) {
  const pg::FreshSnapshot now;
  const catalog::Timeline timeline(now.get());
  const int64_t id = id_of(moment, timeline);
  // A snapshot is the present until the next one is made.
  const TimestampTz start = start_of_retention();
  if (id < timeline.newest() && timeline.time_of(id + 1) <= start) {
    fail_too_old(id, timeline.last_at(start));
  }
  return id;
}

std::optional<catalog::TableEntry> hold_history(Relation relation, int64_t snapshot) {
  if (RelationUsesLocalBuffers(relation)) {
    throw Error(sqlstate::kWrongObjectType,
                fmt("temporary table \"{}\" has no history", pg::relation_name(relation)));
  }
  std::optional<catalog::TableEntry> table = catalog::find_table(relation->rd_id);
  if (!table) return table;
  lock_history_for_reading(table->id);
  const int64_t oldest = catalog::oldest_snapshot(table->id);
  if (snapshot < oldest) fail_too_old(snapshot, catalog::Timeline(SnapshotSelf).end_of_run(oldest));
  return table;
}

int64_t last_past_retention() {
  const pg::FreshSnapshot now;
  return catalog::Timeline(now.get()).last_at(start_of_retention());
}

}  // namespace tarn::history
