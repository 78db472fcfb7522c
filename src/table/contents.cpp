#include "table/contents.h"

extern "C" {
#include <storage/procarray.h>
}

#include "catalog/contents.h"
#include "catalog/deletes.h"
#include "pg/engine_host.h"
#include "table/file_projection.h"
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

// The files that were last listed of each table.
class KnownFiles {
 public:
  std::shared_ptr<const FileSet> list(const View& view, Snapshot snapshot) {
    const std::optional<int64_t> version = catalog::version_of_files(view.table->id, snapshot);
    const auto known = sets_.find(view.table->id);
    if (known != sets_.end() && known->second.generation == *view.generation &&
        known->second.version == version) {
      return known->second.files;
    }
    FileSet::Files files;
    for (catalog::Stored& stored : catalog::list_files(*view.table, *view.generation, snapshot))
      files.push_back(std::move(stored.file));
    auto set = std::make_shared<const FileSet>(std::move(files));
    if (!version) return set;
    if (known != sets_.end()) columns_ -= columns_in(*known->second.files);
    if (columns_ > kMostColumns) *this = {};
    columns_ += columns_in(*set);
    sets_[view.table->id] = {*view.generation, *version, set};
    return set;
  }

 private:
  struct Listed {
    int64_t generation;
    int64_t version;
    std::shared_ptr<const FileSet> files;
  };

  static constexpr size_t kMostColumns = 200'000;  // about 50 MB

  static size_t columns_in(const FileSet& set) {
    return 1 + (set.files().empty() ? 0 : set.files().size() * set.files().back()->columns.size());
  }

  std::unordered_map<int64_t, Listed> sets_;
  size_t columns_ = 0;
};

// Drops the pieces that then show nothing.
void hide(std::vector<Piece>& pieces, const std::shared_ptr<const IdSet>& hidden) {
  if (hidden->empty()) return;
  std::erase_if(pieces, [&](Piece& piece) {
    const int64_t count = hidden->count_in(piece.ids);
    if (count > 0) piece.hidden = hidden;
    return count == piece.ids.size();
  });
}

void sort_by_first_id(std::vector<Piece>& pieces) {
  std::ranges::sort(pieces, {}, [](const Piece& piece) { return piece.ids.first(); });
}

}  // namespace

int64_t Contents::file_count() const {
  return std::ssize(committed->files()) + std::ranges::count_if(others, &Piece::file);
}

ColumnStats Contents::file_stats(TupleDesc descriptor, int number) const {
  ColumnStats stats = committed->stats(descriptor, number);
  for (const Piece& piece : others) {
    if (piece.file() != nullptr) stats.merge(stats_in_file(*piece.file(), descriptor, number));
  }
  return stats;
}

std::vector<Piece> Contents::pieces(const Pruning& pruning) const {
  std::vector<Piece> kept;
  for (const auto& file : committed->matching(pruning)) kept.push_back({file->ids, file});
  hide(kept, hidden);
  for (const Piece& piece : others) {
    if (piece.file() == nullptr || pruning.keeps(*piece.file())) kept.push_back(piece);
  }
  sort_by_first_id(kept);
  return kept;
}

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

std::vector<Piece> without(std::vector<Piece> pieces, IdSet hidden) {
  hide(pieces, std::make_shared<const IdSet>(std::move(hidden)));
  sort_by_first_id(pieces);
  return pieces;
}

Contents list_contents(Relation relation, Snapshot snapshot, IdSet hidden) {
  static KnownFiles known;
  const View view(relation, snapshot);
  Contents contents;
  if (view.table) {
    view.in_catalog([&](Snapshot committed) {
      contents.committed = known.list(view, committed);
      for (const auto& batch : catalog::list_batches(*view.table, *view.generation, committed))
        contents.others.push_back(piece_of(batch));
      hidden.add(catalog::list_deletes(*view.generation, committed));
    });
  }
  if (Overlay* overlay = view.overlay()) {
    hidden.add(overlay->deletes().before(view.command));
    contents.others.append_range(overlay->pieces_before(view.command, hidden));
  }
  contents.hidden = std::make_shared<const IdSet>(std::move(hidden));
  hide(contents.others, contents.hidden);
  return contents;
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
