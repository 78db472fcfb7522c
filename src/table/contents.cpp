#include "table/contents.h"

extern "C" {
#include <storage/procarray.h>
}

#include "catalog/contents.h"
#include "catalog/deletes.h"
#include "table/view.h"

namespace tarn {
namespace {

void list_committed(const View& view, Snapshot snapshot, std::vector<Piece>& pieces) {
  for (auto& file : catalog::list_files(*view.table, *view.generation, snapshot)) {
    pieces.push_back({file->ids, std::move(file)});
  }
  for (const auto& batch : catalog::list_batches(*view.generation, snapshot)) {
    pieces.push_back({RowIds(batch.ids), batch.location});
  }
}

std::vector<Piece> without(std::vector<Piece> pieces, IdSet hidden_ids) {
  const auto hidden = std::make_shared<const IdSet>(std::move(hidden_ids));
  if (!hidden->empty()) {
    std::erase_if(pieces, [&](Piece& piece) {
      const int64_t count = hidden->count_in(piece.ids);
      if (count > 0) piece.hidden = hidden;
      return count == piece.ids.size();
    });
  }
  std::ranges::sort(pieces, {}, [](const Piece& piece) { return piece.ids.first(); });
  return pieces;
}

}  // namespace

std::vector<Piece> list_pieces(Relation relation, Snapshot snapshot) {
  const View view(relation, snapshot);
  std::vector<Piece> pieces;
  IdSet hidden;
  if (view.table) {
    view.in_catalog([&](Snapshot committed) {
      list_committed(view, committed, pieces);
      hidden = catalog::list_deletes(*view.generation, committed);
    });
  }
  if (Overlay* overlay = view.overlay()) {
    hidden.add(overlay->deletes().before(view.command));
    pieces.append_range(overlay->pieces_before(view.command, hidden));
  }
  return without(std::move(pieces), std::move(hidden));
}

IndexedRows list_indexed_rows(Relation relation) {
  const View view(relation, nullptr);
  IndexedRows rows;
  IdSet dead;
  if (view.table) {
    const pg::FreshSnapshot now;
    list_committed(view, now.get(), rows.pieces);
    rows.deleted = catalog::list_deletes(*view.generation, now.get());
    pg::call(GetOldestNonRemovableTransactionId, relation);  // brings the horizon up to date
    dead = catalog::list_deletes(*view.generation, now.get(), [&](TransactionId deleter) {
      return is_past_horizon(relation, deleter);
    });
  }
  if (Overlay* overlay = view.overlay()) {
    rows.deleted.add(overlay->deletes().all());
    dead.add(overlay->deletes().before(FirstCommandId));  // of a temporary table
    rows.pieces.append_range(overlay->pieces_before(InvalidCommandId, dead));
  }
  rows.pieces = without(std::move(rows.pieces), std::move(dead));
  return rows;
}

bool is_past_horizon(Relation relation, TransactionId deleter) {
  return !TransactionIdIsNormal(deleter) ||
         pg::call([&] { return GlobalVisCheckRemovableXid(relation, deleter); });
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
  const View view(relation, nullptr);
  int64_t rows = view.table ? catalog::estimate_record_count(view.table->id) : 0;
  if (const Overlay* overlay = view.overlay())
    rows += overlay->rows() - overlay->deletes().all().size();
  // The catalog's count outlasts an uncommitted TRUNCATE.
  return std::clamp<int64_t>(rows, 0, generation->next_row_id);
}

}  // namespace tarn
