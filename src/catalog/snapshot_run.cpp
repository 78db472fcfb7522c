#include "catalog/snapshot_run.h"

extern "C" {
#include <catalog/pg_am.h>
#include <utils/json.h>
#include <utils/timestamp.h>
}

#include "base/text.h"

namespace tarn::catalog {
namespace {

// A column of the access method, which nothing else locks.
constexpr uint16 kCommitLock = 1;

}  // namespace

SnapshotRun::SnapshotRun(std::set<Oid> logged_by_calls)
    : logged_by_calls_(std::move(logged_by_calls)) {
  pg::call(LockDatabaseObject, AccessMethodRelationId, pg::lake_access_method(), kCommitLock,
           ExclusiveLock);
  time_ = GetCurrentTimestamp();
  if (const auto last = snapshots_.last({"pga_snapshot_pkey"})) {
    // The time tells one run from the next, even if the clock steps back.
    time_ = std::max(time_, last->number("snapshot_time") + 1);
    snapshot_id_ = last->number("snapshot_id");
    schema_version_ = last->number("schema_version");
    catalog_id_ = last->number("next_catalog_id");
    file_id_ = last->number("next_file_id");
  }
}

void SnapshotRun::log(const char* kind, const pg::JsonObject& arguments) {
  CatalogTable log("pga_transaction_log");
  const auto last = log.last({"pga_transaction_log_pkey"});
  log.insert({{"lsn", last ? last->number("lsn") + 1 : 1},
              {"txid", static_cast<int64_t>(pg::call(GetTopFullTransactionId).value)},
              {"op_id", ++operations_},
              {"kind", kind},
              {"attr", pg::format_json(arguments)}});
}

void SnapshotRun::record(std::string changes) {
  const char* author = pg::call(GetUserNameFromId, GetOuterUserId(), true);
  snapshots_.insert({{"snapshot_id", ++snapshot_id_},
                     {"snapshot_time", time_},
                     {"schema_version", schema_version_},
                     {"next_catalog_id", catalog_id_},
                     {"next_file_id", file_id_},
                     {"is_visible", true},
                     {"author", author != nullptr ? author : ""}});
  changes_.insert({{"snapshot_id", snapshot_id_}, {"changes_made", std::move(changes)}});
}

}  // namespace tarn::catalog
