// Maintenance on demand, and inspection.
#include "base/text.h"
#include "maintenance/caching.h"
#include "maintenance/compaction.h"
#include "maintenance/retention.h"
#include "maintenance/verification.h"
#include "metastore/forwarding.h"
#include "metastore/names.h"
#include "pg/progress.h"
#include "storage/uri.h"
#include "table/cleanup.h"
#include "table/contents.h"

extern "C" {
#include <catalog/pg_authid.h>
}

namespace tarn::metastore {
namespace {

void run_compaction(const Call& call, std::optional<Effort> effort) {
  call.require_writable();
  const Oid table = find_any_table(call);
  require_owner_or_admin(table);
  for_each_lake_table(table, [&](Relation relation) {
    maintenance::compact(relation, {.command = call.name(), .effort = effort});
  });
}

void flush(const Call& call) { run_compaction(call, std::nullopt); }
void compact(const Call& call) { run_compaction(call, Effort::Full); }

Datum prewarm(const Call& call) {
  const Oid table = find_any_table(call);
  require_privilege(table, ACL_SELECT);
  int64_t files = 0;
  for_each_lake_table(table, [&](Relation relation) { files += maintenance::prewarm(relation); });
  return Int64GetDatum(files);
}

void cleanup(const Call& call) {
  call.require_admin();
  pg::call(PreventCommandDuringRecovery, "cleanup()");
  clean_up();
}

Datum delete_expired_files(const Call& call) {
  call.begin_admin_change();
  return Int64GetDatum(maintenance::remove_old_history());
}

// Paths are in UTF-8, as the engine needs them. Percent-encoded if the database lacks a character.
Datum text_with_path(const std::string& utf8) {
  if (GetDatabaseEncoding() == PG_UTF8 || is_ascii(utf8)) return text_datum(utf8);
  const char* converted = nullptr;
  const bool has_all = pg::try_call(
      [&] { converted = pg_any_to_server(utf8.c_str(), static_cast<int>(utf8.size()), PG_UTF8); });
  return text_datum(has_all ? converted : storage::percent_encode(utf8, "/: \""));
}

struct LiveFile {
  Datum table;
  std::optional<Datum> id;
  Datum path;
  const DataFile& file;
  int64_t deleted_rows;
};

// Paths and counts tell of the rows, so they take the right to read them all.
void for_each_file(const Call& call, const std::function<void(const LiveFile&)>& visit) {
  const Oid table = find_any_table(call);
  require_privilege(table, ACL_SELECT);
  require_all_rows(table);
  call.begin_rows();
  for_each_lake_table(table, [&](Relation relation) {
    const FileList listed = list_files(relation, GetActiveSnapshot());
    for (const auto& file : listed.files) {
      const bool is_relative = file->path.starts_with(catalog::storage_folder());
      visit({ObjectIdGetDatum(relation->rd_id),
             file->id != 0 ? std::optional(Int64GetDatum(file->id)) : std::nullopt,
             text_with_path(is_relative ? fmt("{}/{}", DataDir, file->path) : file->path), *file,
             listed.deleted.count_in(file->ids)});
    }
  });
}

void files(const Call& call) {
  for_each_file(call, [&](const LiveFile& live) {
    call.add_row({live.table, live.id, live.path, Int64GetDatum(live.file.rows()),
                  Int64GetDatum(live.file.bytes), Int64GetDatum(live.deleted_rows)});
  });
}

void verify(const Call& call) {
  for_each_file(call, [&](const LiveFile& live) {
    if (const auto problem = maintenance::find_problem(live.file))
      call.add_row({live.table, live.id, live.path, text_with_path(*problem)});
  });
}

// As in the server's own progress views, what others do takes pg_read_all_stats.
void maintenance_progress(const Call& call) {
  call.begin_rows();
  const bool sees_all =
      pg::is_admin() || pg::call(has_privs_of_role, GetUserId(), ROLE_PG_READ_ALL_STATS);
  for (const pg::ProgressReport& report : pg::Progress::of_all_backends()) {
    const auto shown = [&](Datum value) {
      return sees_all || report.role == GetUserId() ? std::optional(value) : std::nullopt;
    };
    call.add_row({Int32GetDatum(report.pid), ObjectIdGetDatum(report.database),
                  shown(ObjectIdGetDatum(report.table)), shown(text_datum(report.command)),
                  shown(TimestampTzGetDatum(report.started)),
                  shown(Int64GetDatum(report.rows_total)), shown(Int64GetDatum(report.rows_done))});
  }
}

}  // namespace

TARN_CATALOG_FUNCTION(flush, forward_change)
TARN_CATALOG_FUNCTION(compact, forward_change)
TARN_SQL_FUNCTION(prewarm)
TARN_CATALOG_FUNCTION(cleanup, cleanup_from_node)
TARN_CATALOG_FUNCTION(delete_expired_files, forward_change)
TARN_CATALOG_FUNCTION(files, forward_question)
TARN_CATALOG_FUNCTION(verify, forward_question)
TARN_SQL_FUNCTION(maintenance_progress)

}  // namespace tarn::metastore
