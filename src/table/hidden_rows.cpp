#include "table/hidden_rows.h"

#include "catalog/loads.h"
#include "catalog/snapshots.h"
#include "catalog/tables.h"
#include "table/generation.h"

namespace tarn {

IdSet hidden_rows(Relation relation, Snapshot snapshot, std::optional<int64_t> generation) {
  IdSet ids;
  const std::vector<int64_t> hidden = catalog::hidden_snapshots(snapshot);
  if (hidden.empty()) return ids;
  const auto table = catalog::find_table(owner_of(relation));
  if (!table) return ids;
  catalog::require_visible(table->begin_snapshot, "table", pg::relation_name(relation));
  if (!generation)
    generation = read_generation(relation).transform([](Generation own) { return own.id; });
  for (const int64_t id : hidden) {
    for (const catalog::Load& load : catalog::list_loads(id, id)) {
      if (load.generation == generation) ids.add(load.ids);
    }
  }
  return ids;
}

}  // namespace tarn
