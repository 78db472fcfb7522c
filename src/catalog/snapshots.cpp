#include "catalog/snapshots.h"

namespace tarn::catalog {
namespace {

constexpr const char* kSnapshotTable = "pga_snapshot";
constexpr const char* kSnapshotIndex = "pga_snapshot_pkey";

}  // namespace

Timeline::Timeline(Snapshot snapshot) : table_(kSnapshotTable, snapshot) {
  const auto last = table_.last({kSnapshotIndex});
  newest_ = last ? last->number("snapshot_id") : -1;
}

TimestampTz Timeline::time_of(int64_t id) const {
  return table_.one({kSnapshotIndex, {id}}).number("snapshot_time");
}

int64_t Timeline::last_at(TimestampTz time) const {
  const auto ids = std::views::iota(int64_t{0}, newest_ + 1);
  const auto later =
      std::ranges::upper_bound(ids, time, {}, [&](int64_t id) { return time_of(id); });
  return static_cast<int64_t>(later - ids.begin()) - 1;
}

int64_t Timeline::end_of_run(int64_t id) const {
  const TimestampTz time = time_of(id);
  return id == newest_ || time_of(id + 1) != time ? id : last_at(time);
}

std::vector<int64_t> hidden_snapshots(Snapshot snapshot) {
  std::vector<int64_t> ids;
  CatalogTable(kSnapshotTable, snapshot).scan({"pga_snapshot_hidden"}, [&](const Row& row) {
    ids.push_back(row.number("snapshot_id"));
  });
  return ids;
}

void require_visible(int64_t begin_snapshot, const char* kind, const std::string& name) {
  if (!std::ranges::contains(hidden_snapshots(), begin_snapshot)) return;
  throw Error(sqlstate::kWrongState, fmt("{} \"{}\" is hidden", kind, name),
              fmt("It was made by snapshot {}, whose is_visible is false.", begin_snapshot),
              "An admin can set that to true in axe_catalog.pga_snapshot.");
}

}  // namespace tarn::catalog
