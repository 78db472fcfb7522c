#include "txn/publish.h"

extern "C" {
#include <storage/predicate.h>
}

#include "catalog/contents.h"
#include "catalog/deletes.h"
#include "catalog/generations.h"
#include "catalog/layouts.h"
#include "catalog/loads.h"
#include "catalog/schemas.h"
#include "node/remote_table.h"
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

void publish_rows(catalog::SnapshotRun& run, const catalog::TableEntry& table, int64_t generation,
                  Relation relation, const Overlay& overlay) {
  for (const Overlay::Segment& segment : overlay.segments()) {
    if (segment.load) catalog::add_load(run, table.id, generation, segment.ids);
    if (segment.writer) {
      new_files::publish(segment.writer->finish()->path);
      catalog::add_file(run, table, generation, *segment.writer->finish(), false);
    } else {
      const RowEncoder encoder(attributes_of(relation->rd_att));
      catalog::add_batch(run, table.id, generation, segment.ids, *segment.pack,
                         measure_columns(*encode_pack(*segment.pack, relation->rd_att, encoder)));
    }
    run.record("inserted_into_table", table.id);
  }
  const IdSet deleted = overlay.deletes().without_expired();
  if (deleted.empty()) return;
  catalog::add_deletes(run, table.id, generation, deleted, overlay.deletes().successors());
  run.record("deleted_from_table", table.id);
}

catalog::TableEntry publish_definition(catalog::SnapshotRun& run, const TouchedTable& table,
                                       Relation relation) {
  if (!table.entry) {
    const bool was_converted = table.generation && table.generation->is_rewrite;
    return catalog::add_table(run, relation, new_files::table_path(table.oid), was_converted);
  }
  if (!table.is_altered) return *table.entry;
  catalog::sync_columns(run, table.entry->id, relation);
  catalog::sync_placement(run, table.oid);
  return *catalog::find_table(table.oid);
}

void publish_table(catalog::SnapshotRun& run, const TouchedTable& table) {
  const pg::OpenRelation relation(table.oid, NoLock);
  const catalog::TableEntry entry = publish_definition(run, table, relation.get());
  const int64_t id = entry.id;
  const auto listed = catalog::live_generation(id);
  const auto current = table.generation.transform([](const Generation& own) { return own.id; });
  if (listed ? listed != current : table.entry && table.is_truncated) {
    catalog::end_generation(run, entry);
    run.record("deleted_from_table", id);
  }
  if (table.is_altered || !table.entry) {
    std::vector<std::string> layouts = noted_layouts(table.oid);
    layouts.push_back(catalog::capture_layout(relation->rd_att));
    catalog::record_layouts(run, id, layouts);
  }
  if (!table.generation) return;
  if (listed != current) catalog::begin_generation(run, id, table.generation->id);
  if (table.overlay == nullptr) return;
  pg::call(CheckForSerializableConflictIn, relation.get(), nullptr, InvalidBlockNumber);
  publish_rows(run, entry, table.generation->id, relation.get(), *table.overlay);
}

// Tables and deferred steps, in the order of the calls.
void publish_in_order(catalog::SnapshotRun& run, std::vector<TouchedTable> tables) {
  const auto publish_those = [&](const auto& is_due) {
    std::erase_if(tables, [&](const TouchedTable& table) {
      if (is_due(table)) publish_table(run, table);
      return is_due(table);
    });
  };
  publish_those([](const TouchedTable& table) { return !table.is_altered; });
  for (const Deferred& next : deferred_steps()) {
    publish_those([&](const TouchedTable& table) { return next.awaits.contains(table.oid); });
    if (next.step) next.step(run);
  }
}

}  // namespace

bool has_changes_to_publish() {
  return has_deferred_steps() || !touched_tables().empty() ||
         !noted(Change::StorageDropped).empty() ||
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
    if (!table.entry && node::is_remote(table.oid)) continue;
    if (!pg::is_lake_table(table.oid)) {
      if (pg::call(get_rel_relkind, table.oid) != '\0') catalog::forget_placement(table.oid);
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
  if (kept.empty() && dropped.empty() && schemas.empty() && !has_deferred_steps()) return living;

  // Names are given up before they are taken.
  catalog::SnapshotRun run({std::from_range, noted(Change::Call)});
  for (const Oid table : dropped) catalog::remove_table(run, table);
  catalog::sync_schemas(run, schemas);
  catalog::sync_table_names(run, altered);
  publish_in_order(run, std::move(kept));
  pg::call(CommandCounterIncrement);
  return living;
}

}  // namespace tarn::txn
