#include "catalog/iceberg_files.h"

extern "C" {
#include <catalog/pg_am.h>
}

namespace tarn::catalog {
namespace {

constexpr const char* kIcebergFiles = "tarn_iceberg_file";
constexpr const char* kHolds = "tarn_iceberg_hold";
// A column of the access method, beside those of the commit lock and the storages.
constexpr uint16 kRetiredLock = 3;

void retire(std::vector<Cell::Value> keys) {
  CatalogTable files(kIcebergFiles);
  for (const Row& row : files.all({"tarn_iceberg_file_live", std::move(keys)})) {
    files.update(row, {{"retired_at", GetCurrentTimestamp()}});
  }
}

}  // namespace

void add_iceberg_file(const PartKey& part, const std::string& role, const IcebergFile& file) {
  retire_iceberg_file(part, role);
  Cells cells{{"file_name", file.name},
              {"storage_id", file.storage_id},
              {"folder", file.folder},
              {"role", role}};
  cells.append_range(part.cells());
  CatalogTable(kIcebergFiles).insert(cells);
}

void retire_iceberg_file(const PartKey& part, const std::string& role) {
  std::vector<Cell::Value> keys = part.keys();
  keys.emplace_back(role);
  retire(std::move(keys));
}

void retire_iceberg_files(const PartKey& part) { retire(part.keys()); }

bool is_iceberg_file_listed(const std::string& name, Snapshot snapshot) {
  const CatalogTable files(kIcebergFiles, snapshot);
  return files.last({"tarn_iceberg_file_pkey", {name}}).has_value();
}

void hold_data_files(const Part& part) {
  CatalogTable(kHolds).insert({{"table_id", part.key.table_id},
                               {"snapshot_id", part.snapshot},
                               {"retired_at", GetCurrentTimestamp()}});
}

int64_t last_unheld_snapshot(int64_t table_id) {
  const pg::FreshSnapshot now;
  int64_t last = Span::kLive;
  for (const auto& [name, index] : {std::pair{"tarn_iceberg_part", "tarn_iceberg_part_table"},
                                    {kHolds, "tarn_iceberg_hold_table"}}) {
    CatalogTable(name, now.get())
        .scan({index, {table_id}}, ForwardScanDirection, [&](const Row& oldest) {
          last = std::min(last, oldest.number("snapshot_id"));
          return false;
        });
  }
  return last;
}

bool try_lock_retired() {
  return pg::call(ConditionalLockDatabaseObject, AccessMethodRelationId, pg::lake_access_method(),
                  kRetiredLock, ExclusiveLock);
}

void end_orphaned_publications() {
  for (const Publication& publication : list_publications()) {
    // With the lock, the system caches are no older than the row.
    const Oid relation = publication.relation;
    if (!can_be_published(relation) &&
        pg::call(ConditionalLockRelationOid, relation, AccessShareLock) &&
        !can_be_published(relation)) {
      end_publication(relation);
    }
  }
}

void release_holds(TimestampTz retired_by) {
  CatalogTable(kHolds).remove_all({.index = "tarn_iceberg_hold_retired", .at_most = retired_by});
  pg::call(CommandCounterIncrement);
}

std::vector<IcebergFile> unlist_iceberg_files(
    TimestampTz retired_by, const std::function<bool(const IcebergFile&)>& may_go) {
  std::vector<IcebergFile> unlisted;
  CatalogTable files(kIcebergFiles);
  for (const Row& row : files.all({.index = "tarn_iceberg_file_retired", .at_most = retired_by})) {
    IcebergFile file{row.number("storage_id"), row.text("folder"), row.text("file_name")};
    if (!may_go(file)) continue;
    files.remove(row);
    unlisted.push_back(std::move(file));
  }
  return unlisted;
}

}  // namespace tarn::catalog
