#include "table/contents.h"

extern "C" {
#include <storage/predicate.h>
}

#include "catalog/contents.h"
#include "table/generation.h"
#include "table/overlays.h"

namespace tarn {
namespace {

void list_committed(const catalog::TableEntry& table, int64_t generation, Snapshot snapshot,
                    std::vector<Piece>& pieces) {
  for (auto& file : catalog::list_files(table, generation, snapshot)) {
    pieces.push_back({file->ids, {{0, file->rows()}}, std::move(file)});
  }
  for (const auto& batch : catalog::list_batches(generation, snapshot)) {
    pieces.push_back({batch.ids, {{0, batch.ids.size()}}, batch.location});
  }
}

// To a snapshot from before a rewrite, the table would look empty.
bool predates_rewrite(const Generation& generation, const catalog::TableEntry& table,
                      Snapshot snapshot) {
  return generation.is_rewrite && !catalog::is_generation_visible(generation.id, snapshot) &&
         catalog::live_generation(table.id) == generation.id;
}

}  // namespace

std::vector<Piece> list_pieces(Relation relation, Snapshot snapshot) {
  std::vector<Piece> pieces;
  const auto generation = read_generation(relation);
  const bool is_mvcc = snapshot != nullptr && snapshot->snapshot_type == SNAPSHOT_MVCC;
  const auto table =
      RelationUsesLocalBuffers(relation) ? std::nullopt : catalog::find_table(owner_of(relation));
  if (!generation) {
    // A serializable reader of a table that has never been written still conflicts with a writer.
    if (table && is_mvcc) pg::call(PredicateLockRelation, relation, snapshot);
    return pieces;
  }

  if (table && is_mvcc && !predates_rewrite(*generation, *table, snapshot)) {
    list_committed(*table, generation->id, snapshot, pieces);
  } else if (table && (!is_mvcc || relation->rd_rel->relkind == RELKIND_MATVIEW)) {
    // As on heap, every snapshot sees a refreshed materialized view.
    list_committed(*table, generation->id, pg::FreshSnapshot().get(), pieces);
  } else if (table) {
    throw Error(sqlstate::kSerializationFailure,
                std::format("could not serialize access due to a concurrent rewrite of \"{}\"",
                            pg::relation_name(relation)),
                {}, "The transaction might succeed if retried.");
  }

  if (Overlay* overlay = overlays::find(generation->id)) {
    pieces.append_range(overlay->pieces_before(is_mvcc ? snapshot->curcid : InvalidCommandId));
  }
  std::ranges::sort(pieces, {}, [](const Piece& piece) { return piece.ids.first(); });
  return pieces;
}

std::shared_ptr<const RowPack> load_pack(const Piece& piece) {
  if (const auto* location = std::get_if<ItemPointerData>(&piece.rows)) {
    return std::make_shared<const RowPack>(catalog::load_batch(*location));
  }
  return std::get<std::shared_ptr<const RowPack>>(piece.rows);
}

int64_t estimate_rows(Relation relation) {
  const auto generation = read_generation(relation);
  if (!generation) return 0;
  const Overlay* overlay = overlays::find(generation->id);
  const auto table = catalog::find_table(owner_of(relation));
  const int64_t rows = (overlay != nullptr ? overlay->rows() : 0) +
                       (table ? catalog::estimate_record_count(table->id) : 0);
  return std::min(rows, generation->next_row_id);  // the count outlasts an uncommitted TRUNCATE
}

}  // namespace tarn
