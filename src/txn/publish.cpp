#include "txn/publish.h"

extern "C" {
#include <storage/predicate.h>
}

#include "catalog/contents.h"
#include "catalog/deletes.h"
#include "catalog/schemas.h"
#include "table/generation.h"
#include "table/new_files.h"
#include "table/overlays.h"
#include "txn/changes.h"

namespace tarn::txn {
namespace {

struct TouchedTable {
  Oid oid;
  bool is_altered = false;
  bool is_truncated = false;
  std::optional<catalog::TableEntry> entry;
  std::optional<Generation> generation;
  Overlay* overlay = nullptr;
};

std::vector<TouchedTable> touched_tables() {
  std::vector<TouchedTable> tables;
  std::map<Oid, size_t> places;
  const auto table = [&](Oid oid) -> TouchedTable& {
    if (places.try_emplace(oid, tables.size()).second) tables.push_back({oid});
    return tables[places.at(oid)];
  };
  for (const Oid oid : noted(Change::Definition)) table(oid).is_altered = true;
  for (const Oid oid : noted(Change::Truncation)) table(oid).is_truncated = true;
  for (const Overlay& overlay : overlays::all() | std::views::values) {
    if (overlay.has_changes()) table(overlay.owner());
  }
  return tables;
}

std::vector<Oid> touched_schemas() {
  std::vector<Oid> schemas = noted(Change::Schema);
  std::erase_if(schemas, [](Oid schema) { return !catalog::find_schema(schema); });
  return schemas;
}

void publish_rows(catalog::SnapshotRun& run, int64_t table_id, int64_t generation,
                  Relation relation, const Overlay& overlay) {
  for (const Overlay::Segment& segment : overlay.segments()) {
    if (segment.writer) {
      // Else a crash could undo the commit after its marker is gone, and strand the file.
      ForceSyncCommit();
      catalog::add_file(run, table_id, generation, *segment.writer->finish());
      continue;
    }
    const RowEncoder encoder(attributes_of(relation->rd_att));
    catalog::add_batch(run, table_id, generation, segment.ids, *segment.pack,
                       measure_columns(*encode_pack(*segment.pack, relation->rd_att, encoder)));
  }
  const OwnDeletes& deletes = overlay.deletes();
  if (deletes.all().empty()) return;
  catalog::add_deletes(run, table_id, generation, deletes.all(), deletes.successors());
}

void publish_table(catalog::SnapshotRun& run, const TouchedTable& table) {
  const pg::OpenRelation relation(table.oid, NoLock);
  const int64_t id =
      table.entry ? table.entry->id
                  : catalog::add_table(run, relation.get(), new_files::table_path(table.oid)).id;
  if (table.entry && table.is_altered) catalog::sync_columns(run, id, relation.get());

  const auto listed = catalog::live_generation(id);
  const auto current = table.generation.transform([](const Generation& own) { return own.id; });
  if (listed ? listed != current : table.entry && table.is_truncated) {
    catalog::end_generation(run, id);
    run.record("deleted_from_table", id);
  }
  if (!table.generation) return;
  if (listed != current) catalog::begin_generation(run, id, table.generation->id);
  if (table.overlay == nullptr) return;
  pg::call(CheckForSerializableConflictIn, relation.get(), nullptr, InvalidBlockNumber);
  publish_rows(run, id, table.generation->id, relation.get(), *table.overlay);
}

}  // namespace

bool has_changes_to_publish() {
  return !touched_tables().empty() || !noted(Change::StorageDropped).empty() ||
         (!noted(Change::Schema).empty() && catalog::is_installed() && !touched_schemas().empty());
}

std::set<int64_t> publish() {
  std::set<int64_t> living;
  pg::call(CommandCounterIncrement);
  if (!catalog::is_installed()) return living;
  const pg::FreshSnapshot for_toast;

  // All that is slow or can wait comes before the commit lock.
  std::vector<TouchedTable> kept;
  std::vector<Oid> dropped;
  std::vector<Oid> altered;
  for (TouchedTable& table : touched_tables()) {
    table.entry = catalog::find_table(table.oid);
    if (!pg::is_lake_table(table.oid)) {
      if (!table.entry) continue;
      catalog::drop_proxy_of_table(table.entry->id);
      dropped.push_back(table.oid);
      continue;
    }
    const pg::OpenRelation relation(table.oid, AccessShareLock);
    table.generation = read_generation(relation.get());
    if (table.generation) {
      living.insert(table.generation->id);
      table.overlay = overlays::find(table.generation->id);
    }
    if (table.overlay != nullptr) table.overlay->settle(relation.get());
    if (RelationUsesLocalBuffers(relation.get())) continue;
    if (table.entry && table.is_altered) altered.push_back(table.oid);
    kept.push_back(std::move(table));
  }
  for (Overlay& overlay : overlays::all() | std::views::values) overlay.remove_claims();
  const std::vector<Oid> schemas = touched_schemas();
  if (kept.empty() && dropped.empty() && schemas.empty()) return living;

  // Names are given up before they are taken.
  catalog::SnapshotRun run;
  for (const Oid table : dropped) catalog::remove_table(run, table);
  catalog::sync_schemas(run, schemas);
  catalog::sync_table_names(run, altered);
  for (const TouchedTable& table : kept) publish_table(run, table);
  pg::call(CommandCounterIncrement);
  return living;
}

}  // namespace tarn::txn
