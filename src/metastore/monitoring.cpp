// What `tarn status` needs beyond the catalog's tables.
#include "catalog/catalog_server.h"
#include "maintenance/job_log.h"
#include "metastore/call.h"
#include "node/session.h"
#include "pg/monitors.h"
#include "storage/local_file.h"
#include "storage/uri.h"
#include "table/stores.h"

extern "C" {
#include <access/xlog.h>
}

namespace tarn::metastore {
namespace {

void job_runs(const Call& call) {
  using maintenance::job_log::Entry;
  const bool is_monitor = pg::is_monitor();
  const auto time = [](TimestampTz at) {
    return at != 0 ? std::optional(TimestampTzGetDatum(at)) : std::nullopt;
  };
  // An error can quote any table's name or values.
  const auto guarded = [&](std::span<const char> text) {
    return is_monitor && text[0] != '\0' ? std::optional(text_datum(text.data())) : std::nullopt;
  };
  call.begin_rows();
  const List* entries = pg::call(maintenance::job_log::entries_of, MyDatabaseId);
  for (int i = 0; i < list_length(entries); ++i) {
    const auto& entry = *static_cast<const Entry*>(list_nth(entries, i));
    call.add_row({text_datum(entry.job.data()), Int64GetDatum(entry.runs), time(entry.last_start),
                  time(entry.last_end), time(entry.running_since), Int64GetDatum(entry.failures),
                  time(entry.last_failure), guarded(entry.step), guarded(entry.message),
                  guarded(entry.hint)});
  }
}

// Throws what a write to the storage would. Gives its free bytes, or NULL on S3.
Datum check_storage(const Call& call) {
  if (!pg::is_monitor()) {
    throw Error(sqlstate::kInsufficientPrivilege, "permission denied to check a storage",
                "Only admins and members of pg_read_all_stats may.");
  }
  const catalog::Storage checked = catalog::use_storage(call.text(0));
  // The default storage has no folder until its first file.
  const std::string location = checked.is_default() ? DataDir : checked.location;
  const bool is_local = !storage::is_on_s3(location);
  if (is_local) storage::require_folder(location);
  if (pg::call(RecoveryInProgress)) {
    std::ignore = owner_of(checked);  // a standby only has to reach it
  } else {
    require_ownership(checked);
  }
  return is_local ? Int64GetDatum(storage::file_system_of(location).free_bytes) : call.null();
}

// On a compute node, throws what the current role's request to the catalog server would.
void check_catalog(const Call& /*call*/) {
  if (catalog::is_node()) node::Session::for_reading().run("SELECT");
}

}  // namespace

TARN_SQL_FUNCTION(job_runs)
TARN_SQL_FUNCTION(check_storage)
TARN_SQL_FUNCTION(check_catalog)

}  // namespace tarn::metastore
