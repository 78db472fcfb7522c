#include "maintenance/retention.h"

extern "C" {
#include <storage/procarray.h>
}

#include "catalog/iceberg_files.h"
#include "catalog/purge.h"
#include "history/points.h"
#include "pg/settings.h"
#include "table/cleanup.h"
#include "table/contents.h"
#include "table/locks.h"
#include "table/stores.h"

namespace tarn::maintenance {
namespace {

// A version of an Iceberg table need only outlast the queries that began on it.
constexpr int64_t kLongestOutsideQuery = kMicrosPerDay;

// A storage that is out of reach must not keep the others from being tidied.
bool may_remove_files_of(const catalog::Storage& storage) try {
  return owner_of(storage) == Owner::ThisDatabase;
} catch (const Error& error) {
  pg::call([&] {
    ereport(WARNING, errmsg("old files stay on storage \"%s\" for now: %s", storage.name.c_str(),
                            error.what()));
  });
  return false;
}

// Asks each storage once.
class OwnStorages {
 public:
  bool contain(const catalog::Storage& storage) {
    const auto [verdict, is_new] = is_ours_.try_emplace(storage.location);
    if (is_new) verdict->second = may_remove_files_of(storage);
    return verdict->second;
  }

 private:
  std::map<std::string, bool> is_ours_;  // by location
};

void remove_iceberg_versions(TimestampTz retired_by, OwnStorages& own) {
  catalog::release_holds(retired_by);
  const auto is_ours = [&](const catalog::IcebergFile& file) {
    return own.contain(catalog::storage_with_id(file.storage_id));
  };
  std::map<std::pair<int64_t, std::string>, std::vector<std::string>> names;
  for (const catalog::IcebergFile& file : catalog::unlist_iceberg_files(retired_by, is_ours))
    names[{file.storage_id, file.folder}].push_back(file.name);
  if (names.empty()) return;
  std::set<std::string> in_use;
  for (const catalog::Publication& each : catalog::list_publications())
    in_use.insert(each.uuid + '/');
  for (const auto& [place, in_folder] : names) {
    const auto& [storage_id, folder] = place;
    old_files::remove_after_commit(
        {.path = folder, .storage = catalog::storage_with_id(storage_id)}, in_folder,
        !in_use.contains(folder));
  }
}

catalog::PurgeLimit sparing_published(catalog::PurgeLimit limit, int64_t table_id) {
  limit.ended_by = std::min(limit.ended_by, catalog::last_unheld_snapshot(table_id));
  return limit;
}

int64_t remove_history(const catalog::PurgeLimit& limit, OwnStorages& own) {
  int64_t files = 0;
  for (const auto& generation :
       catalog::list_generations(std::nullopt, pg::FreshSnapshot().get())) {
    if (!catalog::can_purge(generation, limit)) continue;
    const catalog::TableEntry table = catalog::table_with_id(generation.table_id);
    if (!own.contain(table.storage) || !try_lock_history_for_removal(table.id)) continue;
    // Under the lock, since a first publication may have committed meanwhile.
    const std::vector<std::string> paths =
        catalog::purge(generation, sparing_published(limit, table.id));
    if (paths.empty()) continue;
    old_files::remove_after_commit(table, paths, catalog::relation_of(table.id) == InvalidOid);
    files += std::ssize(paths);
  }
  return files;
}

}  // namespace

int64_t remove_old_history() {
  OwnStorages own;
  if (catalog::try_lock_retired()) {
    catalog::end_orphaned_publications();
    remove_iceberg_versions(GetCurrentTimestamp() - std::min(settings::history_retention_micros(),
                                                             kLongestOutsideQuery),
                            own);
  }
  // Any table of the database has the same horizon.
  const catalog::CatalogTable any("pga_data_file");
  pg::call(GetOldestNonRemovableTransactionId, any.relation());  // brings it up to date
  return remove_history(
      {history::last_past_retention(), std::bind_front(is_past_horizon, any.relation())}, own);
}

void remove_all_history() {
  OwnStorages own;
  for (const catalog::Publication& each : catalog::list_publications())
    catalog::end_publication(each.relation);
  remove_iceberg_versions(DT_NOEND, own);
  remove_history({catalog::Span::kLive - 1, [](TransactionId) { return true; }}, own);
}

}  // namespace tarn::maintenance
