#include "table/row_finder.h"

extern "C" {
#include <storage/proc.h>
}

#include "catalog/claims.h"
#include "catalog/contents.h"
#include "pg/settings.h"
#include "table/contents.h"
#include "table/hidden_rows.h"
#include "table/row_cache.h"
#include "table/table_scan.h"

namespace tarn {

// All files of a generation, and the batch that was needed last.
struct KnownPieces {
  std::optional<std::map<RowId, std::pair<RowId, std::shared_ptr<const Piece>>>> files;  // by end
  std::optional<Piece> batch;           // or an ended file
  std::shared_ptr<const RowPack> pack;  // of that batch, once it is read
  TransactionId horizon = MyProc->xmin;
};

namespace {

// What has committed stays readable while this backend holds back the same horizon, so finders
// without a snapshot of their own can share it.
std::map<int64_t, std::shared_ptr<KnownPieces>> known_by_generation;

}  // namespace

RowFinder::RowFinder(Relation relation, Snapshot snapshot)
    : relation_(relation),
      view_(relation, snapshot),
      ignores_deletes_(snapshot->snapshot_type == SNAPSHOT_ANY) {
  if (!view_.table) return;
  if (view_.catalog_snapshot == nullptr) known_ = known_by_generation[*view_.generation];
  if (view_.catalog_snapshot != nullptr) {
    if (settings::as_of()) pg::refuse("this kind of scan under tarn.as_of");
    hidden_ = hidden_rows(relation, snapshot, view_.generation);
  }
  if (!known_ || known_->horizon != MyProc->xmin || !TransactionIdIsValid(known_->horizon))
    known_ = std::make_shared<KnownPieces>();
  if (view_.catalog_snapshot == nullptr) known_by_generation[*view_.generation] = known_;
}

RowFinder::Status RowFinder::find(RowId id) {
  id_ = id;
  piece_ = nullptr;
  deleter_ = InvalidTransactionId;
  const Overlay* overlay = view_.overlay();
  if (overlay != nullptr && !ignores_deletes_ && overlay->deletes().all().contains(id) &&
      !overlay->deletes().deleted_since(id, view_.command)) {
    const bool is_committed =
        overlay->is_temporary() && !overlay->deletes().deleted_since(id, FirstCommandId);
    return is_committed ? Status::Dead : Status::Deleted;
  }
  if (overlay != nullptr && overlay->has_row(id)) {
    return overlay->inserted_since(id, view_.command) ? Status::Unknown : Status::Visible;
  }
  if (!view_.table) return Status::Unknown;

  // The row comes first: a commit that follows can delete it, but not make a deleted row visible.
  if (!locate_committed(id) && !(ignores_deletes_ && locate_among_ended(id)))
    return Status::Unknown;
  if (hidden_ && hidden_->contains(id)) return Status::Unknown;
  if (ignores_deletes_) return Status::Visible;
  if (!deletes_ || view_.catalog_snapshot == nullptr) deletes_.emplace(*view_.generation);
  const auto deletion = deletes_->find(id, view_.catalog_snapshot);
  if (!deletion) return Status::Visible;
  deleter_ = deletion->transaction;
  return is_past_horizon(relation_, deleter_) ? Status::Dead : Status::Deleted;
}

bool RowFinder::locate_among_known(RowId id) {
  if (known_->batch && known_->batch->ids.position_of(id)) piece_ = &*known_->batch;
  if (piece_ == nullptr && known_->files) {
    const auto run = known_->files->upper_bound(id);
    if (run != known_->files->end() && run->second.first <= id) piece_ = run->second.second.get();
  }
  return piece_ != nullptr;
}

bool RowFinder::locate_committed(RowId id) {
  if (locate_among_known(id)) return true;
  return view_.in_catalog([&](Snapshot snapshot) {
    const auto list_files = [&] {
      known_->files.emplace();
      for (const auto& file : catalog::list_files(*view_.table, *view_.generation, snapshot)) {
        const auto piece = std::make_shared<const Piece>(piece_of(file));
        for (const Run& run : piece->ids.runs()) (*known_->files)[run.end()] = {run.first, piece};
      }
      return locate_among_known(id);
    };
    const bool were_listed = known_->files.has_value();
    if (!were_listed && list_files()) return true;
    if (const auto batch = catalog::find_batch(*view_.generation, id, snapshot)) {
      known_->pack.reset();
      piece_ = &known_->batch.emplace(RowIds(batch->ids), batch->location);
      return true;
    }
    return were_listed && view_.catalog_snapshot == nullptr && list_files();
  });
}

// A statement can ask again for a row that has since been deleted and dropped by compaction.
bool RowFinder::locate_among_ended(RowId id) {
  for (Piece& piece : list_recently_ended(relation_, view_, pg::FreshSnapshot().get())) {
    if (!piece.ids.position_of(id)) continue;
    known_ = std::make_shared<KnownPieces>();  // the others have no use for it
    piece_ = &known_->batch.emplace(std::move(piece));
    return true;
  }
  return false;
}

void RowFinder::read(TupleTableSlot* slot) {
  ExecClearTuple(slot);
  TupleDesc descriptor = slot->tts_tupleDescriptor;
  if (piece_ == nullptr) {
    view_.overlay()->read(relation_, id_, slot->tts_values, slot->tts_isnull);
  } else if (piece_->file() != nullptr) {
    row_cache::read(std::get<0>(piece_->rows), *piece_->ids.position_of(id_), descriptor,
                    slot->tts_values, slot->tts_isnull);
  } else {
    if (!known_->pack) known_->pack = load_pack(*piece_);
    known_->pack->deform(*piece_->ids.position_of(id_), descriptor, slot->tts_values,
                         slot->tts_isnull);
  }
  store_row(slot, relation_->rd_id, id_);
  pg::call(ExecMaterializeSlot, slot);
}

TransactionId RowFinder::claimant(RowId id) const {
  return view_.table ? catalog::find_claimant(*view_.generation, id) : InvalidTransactionId;
}

bool LatestRow::copy(Relation relation, RowId id, TupleTableSlot* into) {
  for (TupleTableSlot* slot : all) {
    if (TTS_EMPTY(slot) || slot->tts_tableOid != relation->rd_id ||
        row_id_of(slot->tts_tid) != id) {
      continue;
    }
    if (slot != into) pg::call(ExecCopySlot, into, slot);
    into->tts_tid = slot->tts_tid;
    into->tts_tableOid = slot->tts_tableOid;
    return true;
  }
  return false;
}

bool fetch_any(Relation relation, RowId id, TupleTableSlot* slot) {
  if (LatestRow::copy(relation, id, slot)) return true;
  RowFinder finder(relation, SnapshotAny);
  if (finder.find(id) != RowFinder::Status::Visible) return false;
  finder.read(slot);
  return true;
}

void forget_known_pieces() noexcept { known_by_generation.clear(); }

}  // namespace tarn
