#include "table/contents.h"

extern "C" {
#include <storage/procarray.h>
}

#include "catalog/contents.h"
#include "catalog/deletes.h"
#include "pg/engine_host.h"
#include "table/view.h"

namespace tarn {
namespace {

void list_committed(const View& view, Snapshot snapshot, std::vector<Piece>& pieces) {
  for (const auto list : {catalog::list_files, catalog::list_batches}) {
    for (const catalog::Stored& stored : list(*view.table, *view.generation, snapshot)) {
      pieces.push_back(piece_of(stored));
    }
  }
}

}  // namespace

Piece piece_of(const catalog::Stored& stored) {
  if (stored.file) return {stored.file->ids, stored.file};
  return {RowIds(stored.batch.ids), stored.batch.location};
}

std::vector<Piece> only(std::vector<Piece> pieces, IdSet ids) {
  std::erase_if(pieces, [&](Piece& piece) {
    const int64_t count = ids.count_in(piece.ids);
    if (count == 0) return true;
    IdSet own;
    own.add(piece.ids);
    piece.hidden.reset();
    if (count < piece.ids.size()) {
      auto others = std::make_shared<IdSet>();
      others->add(own);
      others->remove(ids);
      piece.hidden = std::move(others);
    }
    ids.remove(own);
    return false;
  });
  return pieces;
}

IdSet visible_ids(std::span<const Piece> pieces) {
  IdSet ids;
  for (const Piece& piece : pieces) {
    if (piece.hidden) {
      ids.add(piece.visible_ids());
    } else {
      ids.add(piece.ids);
    }
  }
  return ids;
}

std::vector<Piece> list_recently_ended(Relation relation, const View& view, Snapshot snapshot) {
  const auto is_recent = [&](int64_t /*end*/, TransactionId ender) {
    return !is_past_horizon(relation, ender);
  };
  return catalog::list_ended(*view.table, *view.generation, snapshot, is_recent) |
         std::views::transform(piece_of) | std::ranges::to<std::vector>();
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

std::vector<Piece> list_pieces(Relation relation, Snapshot snapshot, IdSet hidden) {
  const View view(relation, snapshot);
  std::vector<Piece> pieces;
  if (view.table) {
    view.in_catalog([&](Snapshot committed) {
      list_committed(view, committed, pieces);
      hidden.add(catalog::list_deletes(*view.generation, committed));
    });
  }
  if (Overlay* overlay = view.overlay()) {
    hidden.add(overlay->deletes().before(view.command));
    pieces.append_range(overlay->pieces_before(view.command, hidden));
  }
  return without(std::move(pieces), std::move(hidden));
}

FileList list_files(Relation relation, Snapshot snapshot) {
  const View view(relation, snapshot);
  FileList list;
  if (view.table) {
    view.in_catalog([&](Snapshot committed) {
      for (const catalog::Stored& each :
           catalog::list_files(*view.table, *view.generation, committed)) {
        list.files.push_back(each.file);
      }
      list.deleted = catalog::list_deletes(*view.generation, committed);
    });
  }
  if (Overlay* overlay = view.overlay()) {
    list.deleted.add(overlay->deletes().before(view.command));
    for (const Overlay::Segment& segment : overlay->segments()) {
      if (!segment.writer || segment.writer->finish()->path.starts_with(pg::temporary_path("")))
        continue;
      list.files.push_back(segment.writer->finish());
    }
  }
  return list;
}

IndexedRows list_indexed_rows(Relation relation) {
  const View view(relation, nullptr);
  IndexedRows rows;
  IdSet dead;
  std::vector<Piece> dropped;  // by compaction or expiry
  if (view.table) {
    const pg::FreshSnapshot now;
    list_committed(view, now.get(), rows.pieces);
    rows.deleted = catalog::list_deletes(*view.generation, now.get());
    pg::call(GetOldestNonRemovableTransactionId, relation);  // brings the horizon up to date
    dead = catalog::list_deletes(*view.generation, now.get(), [&](TransactionId deleter) {
      return is_past_horizon(relation, deleter);
    });
    dropped = list_recently_ended(relation, view, now.get());
    IdSet gone = visible_ids(dropped);
    gone.remove(visible_ids(rows.pieces));
    rows.deleted.add(gone);
    dropped = only(std::move(dropped), std::move(gone));
  }
  if (Overlay* overlay = view.overlay()) {
    rows.deleted.add(overlay->deletes().all());
    dead.add(overlay->deletes().before(FirstCommandId));  // of a temporary table
    rows.pieces.append_range(overlay->pieces_before(InvalidCommandId, dead));
  }
  rows.pieces = without(std::move(rows.pieces), std::move(dead));
  rows.pieces.append_range(std::move(dropped));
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
