#include "pushdown/costs.h"

extern "C" {
#include <optimizer/cost.h>
#include <optimizer/pathnode.h>
}

#include "model/batch.h"
#include "pg/nodes.h"
#include "table/contents.h"

namespace tarn::pushdown {
namespace {

// All in rows of a sequential scan, which cost cpu_tuple_cost each.
constexpr double kStartOfEngineQuery = 5000;
constexpr double kEngineRow = 0.1;
constexpr double kLookup = 10;
constexpr double kDecodedRow = 0.5;

// A sequential scan converts every column of every row.
constexpr double kShareOfSequentialCost = 0.25;

// The row cache holds about this many row groups.
constexpr double kCachedGroups = 2;

// The rows that a path fetches by id, or nothing if it is no such path.
std::optional<double> fetched_rows(const Path* path) {
  const double rows = path->parent->tuples;
  if (IsA(path, IndexPath)) return pg::as<IndexPath>(path)->indexselectivity * rows;
  if (!IsA(path, BitmapHeapPath)) return std::nullopt;
  Cost unused = 0;
  Selectivity share = 1;
  pg::call(cost_bitmap_tree_node, pg::as<BitmapHeapPath>(path)->bitmapqual, &unused, &share);
  return share * rows;
}

}  // namespace

void cost_lake_scan(Path* path) {
  // Even a table with one live row can have a long history of changes to read past.
  const double least = path->parent->indexlist != NIL ? kStartOfEngineQuery / 2 : 0;
  const Cost startup =
      std::clamp(path->parent->tuples, least, kStartOfEngineQuery) * cpu_tuple_cost;
  path->total_cost = startup + path->startup_cost + (path->rows * cpu_tuple_cost) +
                     ((path->total_cost - path->startup_cost) * kShareOfSequentialCost);
  path->startup_cost += startup;
}

Cost engine_scan_cost(Relation table) {
  const auto rows = static_cast<double>(estimate_rows(table));
  return ((kStartOfEngineQuery / 2) + (rows * kEngineRow)) * cpu_tuple_cost;
}

void charge_for_lookups(PlannerInfo* root, RelOptInfo* relation) {
  if (relation->indexlist == NIL) return;
  const double groups = std::ceil(relation->tuples / kRowGroupRows);
  const double group_cost =
      groups > kCachedGroups ? kRowGroupRows * kDecodedRow * cpu_tuple_cost : 0;
  const List* paths = std::exchange(relation->pathlist, NIL);
  for (Path* path : pg::items<Path>(paths)) {
    if (const auto rows = fetched_rows(path)) {
      path->startup_cost += group_cost;
      path->total_cost += (std::clamp(*rows, 1.0, std::max(groups, 1.0)) * group_cost) +
                          (*rows * kLookup * cpu_tuple_cost);
    }
    pg::call(add_path, relation, path);
  }
  // It may have lost to one of those at its former cost.
  if (planner_rt_fetch(relation->relid, root)->tablesample != nullptr) return;
  pg::call([&] {
    add_path(relation, create_seqscan_path(root, relation, relation->lateral_relids, 0));
  });
}

}  // namespace tarn::pushdown
