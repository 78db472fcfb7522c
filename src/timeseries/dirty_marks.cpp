// Records the buckets that writes touch, once for each transaction.
//
// The functions are called in the WHEN clause of row triggers and return false, so no event is
// queued.
#include "catalog/catalog_table.h"
#include "pg/call.h"
#include "pg/once.h"

extern "C" {
#include <commands/sequence.h>
}

namespace tarn::timeseries {
namespace {

using catalog::CatalogTable;
using pg::Call;

struct Mark {
  bool is_of_mirror;
  int64_t id;
  std::optional<int64_t> bucket;  // nothing stands for all

  auto operator<=>(const Mark&) const = default;
};

std::set<Mark> recorded;

void forget_marks_at_every_end() {
  pg::call_once([] {
    RegisterXactCallback([](XactEvent /*event*/, void* /*argument*/) { recorded.clear(); },
                         nullptr);
    RegisterSubXactCallback(
        [](SubXactEvent event, SubTransactionId, SubTransactionId, void* /*argument*/) {
          if (event == SUBXACT_EVENT_ABORT_SUB) recorded.clear();
        },
        nullptr);
  });
}

// Directly, since the writer's snapshot may be older than the rollup.
void record(const Mark& mark) {
  const CatalogTable owners("lakets_internal", mark.is_of_mirror ? "mirror" : "rollup");
  if (!owners.last({mark.is_of_mirror ? "mirror_pkey" : "rollup_pkey", {mark.id}})) return;
  if (mark.is_of_mirror) {
    CatalogTable("lakets_internal", "mirror_log")
        .insert({{"mirror_id", mark.id}, {"bucket_start", mark.bucket}});
    return;
  }
  CatalogTable log("lakets", "_rollup_invalidation_log");
  const int64_t id = pg::call([&] {
    return nextval_internal(
        get_relname_relid("_rollup_invalidation_log_id_seq", RelationGetNamespace(log.relation())),
        false);
  });
  log.insert({{"id", id},
              {"rollup_id", mark.id},
              {"bucket_start", mark.bucket},
              {"invalidated_at", GetCurrentTransactionStartTimestamp()}});
}

// Any role can mark any time, and near the ends of time a bucket's bounds overflow at each refresh.
std::optional<int64_t> bucket_of(NullableDatum argument) {
  constexpr int64_t kSafeDistance = int64_t{2000} * 365 * USECS_PER_DAY;  // from the year 2000
  const TimestampTz time = DatumGetTimestampTz(argument.value);
  if (argument.isnull || (!TIMESTAMP_NOT_FINITE(time) && std::abs(time) > kSafeDistance))
    return std::nullopt;
  return time;
}

Datum mark(const Call& call, bool is_of_mirror) {
  const Mark added{is_of_mirror, DatumGetInt32(call.datum(0)), bucket_of(call.info()->args[1])};
  if (recorded.contains(added)) return BoolGetDatum(false);
  call.require_writable();
  forget_marks_at_every_end();
  record(added);
  recorded.insert(added);
  return BoolGetDatum(false);
}

Datum mark_rollup(const Call& call) { return mark(call, false); }
Datum mark_mirror(const Call& call) { return mark(call, true); }

// After this transaction has consumed its own marks.
void forget_marks(const Call& /*call*/) { recorded.clear(); }

}  // namespace

TARN_SQL_FUNCTION(mark_rollup)
TARN_SQL_FUNCTION(mark_mirror)
TARN_SQL_FUNCTION(forget_marks)

}  // namespace tarn::timeseries
