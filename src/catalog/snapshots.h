// Reading pga_snapshot. Its ids have no gaps and its times never fall, so it can be bisected.
#pragma once

#include "catalog/catalog_table.h"

namespace tarn::catalog {

class Timeline {
 public:
  explicit Timeline(Snapshot snapshot);

  [[nodiscard]] int64_t newest() const { return newest_; }
  [[nodiscard]] bool has(int64_t id) const { return id >= 0 && id <= newest_; }
  [[nodiscard]] TimestampTz time_of(int64_t id) const;
  // The last snapshot that was made at or before the time, or -1.
  [[nodiscard]] int64_t last_at(TimestampTz time) const;
  [[nodiscard]] int64_t end_of_run(int64_t id) const;

 private:
  CatalogTable table_;
  int64_t newest_;
};

// Those whose is_visible is false.
[[nodiscard]] std::vector<int64_t> hidden_snapshots(Snapshot snapshot = SnapshotSelf);

// Throws if the snapshot that began an object is hidden. `kind` is a word such as "table".
void require_visible(int64_t begin_snapshot, const char* kind, const std::string& name);

}  // namespace tarn::catalog
