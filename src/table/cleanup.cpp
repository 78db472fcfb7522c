#include "table/cleanup.h"

extern "C" {
#include <common/file_perm.h>
}

#include "catalog/contents.h"
#include "catalog/iceberg_files.h"
#include "pg/once.h"
#include "pg/uuid.h"
#include "storage/uri.h"
#include "table/removed_files.h"
#include "table/stores.h"
#include "wal/file_log.h"

namespace tarn {
namespace {

constexpr size_t kUuidLength = 36;
constexpr std::array<std::string_view, 3> kExtensions{kDataFileExtension, ".avro",
                                                      ".metadata.json"};

// The part of a file's path below its table's or publication's folder. A marker can end in a torn
// line, and can come from another database through a copied folder.
std::optional<std::string> name_in(const catalog::Storage& storage, const std::string& path) {
  const auto is_its = [&](std::string_view extension) { return path.ends_with(extension); };
  if (!path.starts_with(storage.location) || std::ranges::none_of(kExtensions, is_its) ||
      path.contains("/../")) {
    return std::nullopt;
  }
  const std::string below = path.substr(storage.location.size());
  if (!is_table_folder_name(below.substr(0, below.find('/')))) return std::nullopt;
  return below.substr(kUuidLength + 1);
}

// False if the file is not this database's to remove.
bool remove_unless_listed(const std::string& path, std::span<const catalog::Storage> storages,
                          Snapshot snapshot, RemovedFiles& removed) {
  for (const catalog::Storage& storage : storages) {
    const auto name = name_in(storage, path);
    if (!name || catalog::is_file_listed(*name, snapshot) ||
        catalog::is_iceberg_file_listed(*name, snapshot)) {
      continue;
    }
    removed.add(path);
    if (storage.is_default()) {
      wal::remove_logged(path);
      break;
    }
    if (owner_of(storage) != Owner::ThisDatabase) return false;
    store_of(path)->remove(path, pg::check_for_interrupts);
  }
  return true;
}

struct Removal {
  SubTransactionId subtransaction;
  std::shared_ptr<const storage::Store> store;  // null for the default storage
  std::vector<std::string> paths;
  std::string empty_folder;
  std::unique_ptr<storage::WriteMarker> marker;

  void run() const noexcept {
    RemovedFiles removed;
    const auto remove = [&](const std::string& path) {
      removed.add(path);
      return !InterruptPending && (store ? try_remove(*store, path) : wal::try_remove_logged(path));
    };
    if (!std::ranges::all_of(paths, remove) || !removed.try_make_durable()) return;
    if (!empty_folder.empty()) storage::remove_empty_folders(empty_folder);
    marker->remove();
  }
};

std::vector<Removal> removals;

// Once the transaction holds no more locks, since S3 can take long.
void remove_at_release(ResourceReleasePhase phase, bool is_commit, bool is_top_level,
                       void* /*argument*/) noexcept {
  if (phase != RESOURCE_RELEASE_AFTER_LOCKS || !is_commit || !is_top_level ||
      CurrentResourceOwner != TopTransactionResourceOwner) {
    return;
  }
  for (const Removal& removal : std::exchange(removals, {})) removal.run();
}

}  // namespace

std::unique_ptr<storage::WriteMarker> create_marker(const std::string& folder) {
  storage::create_folder(folder, pg_dir_create_mode, enableFsync);
  return storage::WriteMarker::create(folder, pg::new_uuid(), pg_file_create_mode, enableFsync);
}

bool is_table_folder_name(std::string_view name) {
  return name.size() == kUuidLength && std::ranges::count(name, '-') == 4 &&
         name.find_first_not_of("0123456789abcdef-") == std::string_view::npos;
}

void clean_up() {
  const auto markers = storage::WriteMarker::claim_abandoned(catalog::marker_folder());
  if (markers.empty()) return;
  // Taken after the locks, so it sees the commit of every writer that has let go of its marker.
  const pg::FreshSnapshot snapshot;
  const std::vector<catalog::Storage> storages = catalog::all_storages_ever();
  std::exception_ptr failure;
  for (const auto& marker : markers) {
    try {
      bool is_done = true;
      RemovedFiles removed;
      for (const std::string& path : marker->paths()) {
        is_done &= remove_unless_listed(path, storages, snapshot.get(), removed);
      }
      removed.make_durable();
      if (is_done) marker->remove();
    } catch (const Error&) {  // one storage that is down does not keep the others untidy
      failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
}

bool clean_up_after_node(std::span<const std::string> paths) {
  // The node's commit can still be under way here. Then the file is on one of our markers.
  const std::set<std::string> marked = storage::WriteMarker::all_paths(catalog::marker_folder());
  const pg::FreshSnapshot snapshot;
  const std::vector<catalog::Storage> storages = catalog::all_storages_ever();
  bool is_done = true;
  RemovedFiles removed;
  for (const std::string& path : paths) {
    if (!marked.contains(path))
      is_done &= remove_unless_listed(path, storages, snapshot.get(), removed);
  }
  removed.make_durable();
  return is_done;
}

void old_files::remove_after_commit(const catalog::TableEntry& table,
                                    const std::vector<std::string>& paths, bool is_last) {
  pg::call_once([] { RegisterResourceReleaseCallback(remove_at_release, nullptr); });
  Removal removal{GetCurrentSubTransactionId(),
                  table.storage.is_default() ? nullptr : store_of(table.folder())};
  for (const std::string& path : paths) removal.paths.push_back(table.folder() + path);
  if (is_last && !storage::is_on_s3(table.folder())) removal.empty_folder = table.folder();
  removal.marker = create_marker();
  removal.marker->add(join(removal.paths, "\n"));
  ForceSyncCommit();
  removals.push_back(std::move(removal));
}

void old_files::roll_back(SubTransactionId subtransaction) noexcept {
  for (; !removals.empty() && removals.back().subtransaction >= subtransaction;
       removals.pop_back()) {
    removals.back().marker->remove();
  }
}

bool old_files::are_waiting() { return !removals.empty(); }

}  // namespace tarn
