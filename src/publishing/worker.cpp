// One pass over the publications of one database, in a process that then ends.
#include "catalog/iceberg.h"
#include "maintenance/background.h"
#include "publishing/renewal.h"

namespace tarn::publishing {
namespace {

// Whatever it waits for, the other jobs and databases wait for too.
constexpr const char* kLockTimeout = "1s";

bool renew_if_free(Oid table) {
  if (!pg::call(ConditionalLockRelationOid, table, AccessShareLock) ||
      !catalog::can_be_published(table)) {
    return false;
  }
  for (txn::Step& step : renew(table, true)) txn::defer(std::move(step));
  return true;
}

}  // namespace

extern "C" PGDLLEXPORT void tarn_iceberg_main(Datum database) {
  maintenance::connect_worker(DatumGetObjectId(database), kLockTimeout);
  std::vector<catalog::Publication> publications;
  maintenance::in_transaction("listing Iceberg tables", [&] {
    publications = catalog::list_publications();
    return true;
  });
  for (const catalog::Publication& each : publications) {
    maintenance::in_transaction("publishing Iceberg tables",
                                [&] { return renew_if_free(each.relation); });
  }
}

}  // namespace tarn::publishing
