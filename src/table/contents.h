// What a snapshot sees of a lake table: committed files and batches, and its own overlay.
#pragma once

#include "catalog/contents.h"
#include "table/file_set.h"
#include "table/piece.h"
#include "table/view.h"

namespace tarn {

struct Contents {
  std::shared_ptr<const FileSet> committed = std::make_shared<FileSet>();
  std::shared_ptr<const IdSet> hidden = std::make_shared<IdSet>();
  std::vector<Piece> others;  // each with its own hidden rows

  [[nodiscard]] int64_t file_count() const;
  // Of all files, with their hidden rows.
  [[nodiscard]] ColumnStats file_stats(TupleDesc descriptor, int number) const;

  // Those with a visible row, in the order of their first row ids. Only files are pruned.
  [[nodiscard]] std::vector<Piece> pieces(const Pruning& pruning = {{}, nullptr}) const;
};

// See View for the snapshot.
[[nodiscard]] Contents list_contents(Relation relation, Snapshot snapshot, IdSet hidden = {});
[[nodiscard]] inline std::vector<Piece> list_pieces(Relation relation, Snapshot snapshot) {
  return list_contents(relation, snapshot).pieces();
}

[[nodiscard]] Piece piece_of(const catalog::Stored& stored);
// Hides the ids, drops the pieces that then show nothing, and sorts the rest.
[[nodiscard]] std::vector<Piece> without(std::vector<Piece> pieces, IdSet hidden);
// Pieces that show each of the ids once, if any of `pieces` has it.
[[nodiscard]] std::vector<Piece> only(std::vector<Piece> pieces, IdSet ids);
[[nodiscard]] IdSet visible_ids(std::span<const Piece> pieces);

// The files and batches that maintenance has ended, but a running transaction may still see.
[[nodiscard]] std::vector<Piece> list_recently_ended(Relation relation, const View& view,
                                                     Snapshot snapshot);

// The table's files, also those whose rows are all deleted, and the deleted ids.
struct FileList {
  std::vector<std::shared_ptr<const DataFile>> files;
  IdSet deleted;
};
[[nodiscard]] FileList list_files(Relation relation, Snapshot snapshot);

// What an index must hold: every row that some running transaction may still see.
struct IndexedRows {
  std::vector<Piece> pieces;
  IdSet deleted;  // among those
};

[[nodiscard]] IndexedRows list_indexed_rows(Relation relation);

// Whether every snapshot, running or future, sees what this transaction deleted.
[[nodiscard]] bool is_past_horizon(Relation relation, TransactionId deleter);

// Of a piece that is no file.
[[nodiscard]] std::shared_ptr<const RowPack> load_pack(const Piece& piece);

[[nodiscard]] int64_t estimate_rows(Relation relation);

}  // namespace tarn
