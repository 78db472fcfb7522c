#include "txn/transaction.h"

#include "catalog/storages.h"

extern "C" {
#include <storage/ipc.h>
}

#include "engine/exit.h"
#include "pg/shortcuts.h"
#include "table/cleanup.h"
#include "table/new_files.h"
#include "table/overlays.h"
#include "table/row_cache.h"
#include "table/row_changes.h"
#include "table/row_finder.h"
#include "txn/changes.h"
#include "txn/publish.h"
#include "wal/file_log.h"

namespace tarn::txn {
namespace {

// What publish() found; used only if the commit then happens.
std::set<int64_t> living_generations;
std::set<Oid> emptied_or_altered;
std::vector<Oid> dropped_storages;

void before_commit() {
  // A procedure that commits does so in a context that lasts as long as its call.
  const pg::SwitchContext until_the_commit(TopTransactionContext);
  if (!has_changes_to_publish()) return;
  living_generations = publish();
  for (const Change change : {Change::Definition, Change::Truncation}) {
    emptied_or_altered.insert_range(noted(change));
  }
  dropped_storages = noted(Change::StorageDropped);
  // The extension can have been created again.
  if (catalog::is_installed()) std::erase(dropped_storages, MyDatabaseId);
  if (std::ranges::contains(dropped_storages, MyDatabaseId))
    catalog::set_uses_outside_storages(false);
  if (!dropped_storages.empty()) ForceSyncCommit();
  forget_changes(TopSubTransactionId);
}

void before_prepare() {
  if (!has_changes_to_publish() && !old_files::are_waiting()) return;
  throw Error(sqlstate::kFeatureNotSupported,
              "cannot PREPARE a transaction that has changed a lake table",
              "It would keep all other lake transactions from committing.");
}

void after_commit() {
  // ON COMMIT DROP and ON COMMIT DELETE ROWS run after publish(), and leave notes of their own.
  std::set<Oid> ended_late;
  for (const Change change : {Change::Definition, Change::Truncation}) {
    ended_late.insert_range(noted(change));
  }
  std::erase_if(overlays::all(), [&](auto& entry) {
    Overlay& overlay = entry.second;
    const bool was_touched = overlay.has_changes() || emptied_or_altered.contains(overlay.owner());
    if ((was_touched && !living_generations.contains(entry.first)) ||
        (overlay.is_temporary() && ended_late.contains(overlay.owner()))) {
      overlay.discard();
    }
    overlay.commit();
    return !overlay.is_temporary() || overlay.rows() == 0;
  });
  for (const Oid database : dropped_storages) {
    wal::try_remove_logged(catalog::storage_folder(database));
  }
}

// These rest on locks and table definitions of the transaction.
void forget_caches() {
  forget_known_pieces();
  forget_settled_deletes();
  row_cache::drop_spilled();
}

void roll_back(SubTransactionId subtransaction) {
  std::erase_if(overlays::all(), [&](auto& entry) {
    entry.second.roll_back(subtransaction);
    return entry.second.rows() == 0 && !entry.second.has_changes();
  });
  forget_caches();
  forget_changes(subtransaction);
  old_files::roll_back(subtransaction);
}

void end_transaction(bool has_committed) {
  new_files::end_transaction(has_committed);
  forget_caches();
  forget_changes(TopSubTransactionId);
  living_generations.clear();
  emptied_or_altered.clear();
  dropped_storages.clear();
}

void on_transaction(XactEvent event) {
  pg::entry([&] {
    switch (event) {
      case XACT_EVENT_PRE_COMMIT:
        before_commit();
        break;
      case XACT_EVENT_PRE_PREPARE:
        before_prepare();
        break;
      case XACT_EVENT_COMMIT:
      case XACT_EVENT_PREPARE:
        after_commit();
        end_transaction(true);
        break;
      case XACT_EVENT_ABORT:
        // Else a writer could create its file after this has removed it, and the marker.
        if (proc_exit_inprogress) engine::stop_all_drivers();
        roll_back(TopSubTransactionId);
        end_transaction(false);
        break;
      default:
        break;
    }
  });
}

void on_subtransaction(SubXactEvent event, SubTransactionId subtransaction,
                       SubTransactionId /*parent*/, void* /*argument*/) {
  if (event == SUBXACT_EVENT_ABORT_SUB) roll_back(subtransaction);
}

}  // namespace

void install_callbacks() {
  pg::on_transaction(on_transaction);
  RegisterSubXactCallback(on_subtransaction, nullptr);
}

}  // namespace tarn::txn
