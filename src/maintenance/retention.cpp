#include "maintenance/retention.h"

extern "C" {
#include <storage/procarray.h>
}

#include "catalog/purge.h"
#include "history/points.h"
#include "table/cleanup.h"
#include "table/contents.h"
#include "table/locks.h"
#include "table/stores.h"

namespace tarn::maintenance {
namespace {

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

int64_t remove_history(const catalog::PurgeLimit& limit) {
  int64_t files = 0;
  std::map<std::string, bool> is_ours;  // by location
  for (const auto& generation :
       catalog::list_generations(std::nullopt, pg::FreshSnapshot().get())) {
    if (!catalog::can_purge(generation, limit)) continue;
    const catalog::TableEntry table = catalog::table_with_id(generation.table_id);
    const auto [verdict, is_new] = is_ours.try_emplace(table.storage.location);
    if (is_new) verdict->second = may_remove_files_of(table.storage);
    if (!verdict->second || !try_lock_history_for_removal(table.id)) continue;
    const std::vector<std::string> paths = catalog::purge(generation, limit);
    if (paths.empty()) continue;
    old_files::remove_after_commit(table, paths, catalog::relation_of(table.id) == InvalidOid);
    files += std::ssize(paths);
  }
  return files;
}

}  // namespace

int64_t remove_old_history() {
  // Any table of the database has the same horizon.
  const catalog::CatalogTable any("pga_data_file");
  pg::call(GetOldestNonRemovableTransactionId, any.relation());  // brings it up to date
  return remove_history(
      {history::last_past_retention(), std::bind_front(is_past_horizon, any.relation())});
}

void remove_all_history() {
  remove_history({catalog::Span::kLive - 1, [](TransactionId) { return true; }});
}

}  // namespace tarn::maintenance
