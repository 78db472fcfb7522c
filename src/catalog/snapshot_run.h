// The snapshots of one committing transaction.
//
// A run holds the database's commit lock until the transaction ends, so ids rise in commit order
// and without gaps.
#pragma once

#include "catalog/catalog_table.h"
#include "pg/json.h"

namespace tarn::catalog {

class SnapshotRun {
 public:
  explicit SnapshotRun(std::set<Oid> logged_by_calls = {});

  // These change the counters that the next snapshot records.
  int64_t new_catalog_id() { return ++catalog_id_; }
  int64_t new_file_id() { return ++file_id_; }
  void count_ended_file() { ++file_id_; }

  // Logs the call of a metastore function.
  void log(const char* kind, const pg::JsonObject& arguments);
  // Also raises schema_version. DDL logs as the function that does the same, unless calls on its
  // `object` log themselves.
  void begin_schema_change(const char* kind, const pg::JsonObject& arguments,
                           Oid object = InvalidOid) {
    ++schema_version_;
    if (!logged_by_calls_.contains(object)) log(kind, arguments);
  }

  // The id of the snapshot that record() makes next.
  [[nodiscard]] int64_t snapshot() const { return snapshot_id_ + 1; }

  void record(std::string changes);
  void record(const char* change, int64_t id) { record(fmt("{}:{}", change, id)); }

 private:
  CatalogTable snapshots_{"pga_snapshot"};
  CatalogTable changes_{"pga_snapshot_changes"};
  std::set<Oid> logged_by_calls_;
  int64_t time_;
  int64_t snapshot_id_ = -1;
  int64_t schema_version_ = 0;
  int64_t catalog_id_ = -1;
  int64_t file_id_ = 0;
  int operations_ = 0;
};

}  // namespace tarn::catalog
