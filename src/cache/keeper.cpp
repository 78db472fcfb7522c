#include "cache/keeper.h"

#include <fcntl.h>

#include <charconv>

extern "C" {
#include <common/file_perm.h>
#include <storage/latch.h>
#include <utils/wait_event.h>
}

#include "cache/bundle_writer.h"
#include "pg/checksums.h"
#include "pg/guard.h"
#include "pg/settings.h"
#include "pg/uuid.h"

namespace tarn::cache {
namespace {

struct Held {
  std::string stem;
  int64_t bytes;
  Time last_use;
};

// Only the keeper adds files, so any that no manifest vouches for is left over.
std::vector<Held> take_inventory() {
  std::vector<Held> held;
  for (const auto& database : entries_in(kRoot)) {
    for (const auto& table : entries_in(database)) {
      for (const auto& path : entries_in(table)) {
        if (path.filename() == kDemandFile) continue;
        const std::string stem = table / path.stem();
        std::error_code no_data;
        std::error_code no_manifest;
        const auto bytes = std::filesystem::file_size(stem + kDataSuffix, no_data);
        const Time last_use = std::filesystem::last_write_time(stem + kManifestSuffix, no_manifest);
        if (no_data || no_manifest) {
          storage::remove_path(path);
        } else if (path.extension() == kDataSuffix) {
          held.push_back({stem, static_cast<int64_t>(bytes), last_use});
        }
      }
    }
  }
  return held;
}

int64_t total_bytes(std::span<const Held> held) {
  return std::ranges::fold_left(held | std::views::transform(&Held::bytes), 0L, std::plus());
}

int64_t capacity_with(std::span<const Held> held) {
  const int64_t available = storage::file_system_of(kRoot).free_bytes + total_bytes(held);
  return std::min(settings::cache_size_bytes(), available / 2);
}

std::string lock_path() {
  storage::create_folder(kRoot, pg_dir_create_mode, false);
  return fmt("{}lock", kRoot);
}

}  // namespace

Keeper::Keeper() : lock_(lock_path(), O_RDWR | O_CREAT, pg_file_create_mode) {}

std::unique_ptr<Keeper> Keeper::try_become() {
  std::unique_ptr<Keeper> keeper(new Keeper);
  return keeper->lock_.try_lock() ? std::move(keeper) : nullptr;
}

std::unique_ptr<Keeper> Keeper::become() {
  constexpr int kPauseMilliseconds = 20;
  for (;; pg::check_for_interrupts()) {
    if (auto keeper = try_become()) return keeper;
    pg::call([] {
      WaitLatch(MyLatch, WL_LATCH_SET | WL_TIMEOUT | WL_EXIT_ON_PM_DEATH, kPauseMilliseconds,
                PG_WAIT_EXTENSION);
      ResetLatch(MyLatch);
    });
  }
}

// NOLINTBEGIN(readability-convert-member-functions-to-static): they need the lock

int64_t Keeper::capacity() const { return capacity_with(take_inventory()); }

bool Keeper::make_room(int64_t bytes, Time spare_since) const {
  std::vector<Held> held = take_inventory();
  std::ranges::sort(held, {}, &Held::last_use);
  int64_t excess = total_bytes(held) + bytes - capacity_with(held);
  size_t evicted = 0;
  for (; excess > 0; excess -= held[evicted++].bytes) {
    if (evicted == held.size() || held[evicted].last_use >= spare_since) return false;
  }
  for (const Held& each : held | std::views::take(evicted)) Bundle::remove(each.stem);
  return true;
}

std::shared_ptr<const Bundle> Keeper::add(Oid table,
                                          std::span<const std::vector<const DataFile*>> runs,
                                          std::span<const Field> fields, Time spare_since) const {
  Manifest manifest;
  int64_t parquet_bytes = 0;
  for (const DataFile* file : runs | std::views::join) {
    manifest.files.push_back(file->path);
    parquet_bytes += file->bytes;
  }
  if (!make_room(parquet_bytes, spare_since)) return nullptr;

  // Out of the table's folder, where it would count as left over. The name is its own, since
  // deleting the cache deletes the lock and so lets in a second keeper.
  const std::string name = pg::new_uuid();
  const std::string draft = fmt("{}draft-{}{}", kRoot, name, kDataSuffix);
  const auto discard = [&] {
    storage::remove_path(draft);
    storage::remove_path(draft + ".wal");
  };
  try {
    manifest.columns = write_bundle(draft, runs, fields);
    manifest.digest = storage::LocalStore().digest_of(draft, pg::check_for_interrupts);
  } catch (...) {
    discard();
    throw;
  }
  if (!make_room(manifest.digest.bytes, spare_since)) {
    discard();
    return nullptr;
  }

  storage::create_folder(table_folder(table), pg_dir_create_mode, false);
  const std::string stem = table_folder(table) + name;
  auto bundle = std::make_shared<const Bundle>(stem, manifest);
  if (rename(draft.c_str(), bundle->path().c_str()) != 0) storage::fail("rename file", draft);
  pg::trust_checksum({bundle->path(), O_RDONLY}, manifest.digest.crc32);
  storage::LocalStore().write(stem + kManifestSuffix, manifest.serialize(), [] {});
  bundle->mark_used();
  return bundle;
}

void Keeper::forget_dropped_databases() const {
  for (const auto& path : entries_in(kRoot)) {
    if (path == lock_.path()) continue;
    const Oid database = atooid(path.filename().c_str());
    if (!pg::call([&] { return SearchSysCacheExists1(DATABASEOID, ObjectIdGetDatum(database)); }))
      storage::remove_path(path);
  }
}

// NOLINTEND(readability-convert-member-functions-to-static)

}  // namespace tarn::cache
