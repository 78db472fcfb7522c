#include "cache/demand.h"

#include <fcntl.h>

extern "C" {
#include <common/file_perm.h>
}

#include "base/bytes.h"
#include "cache/bundle.h"
#include "storage/local_file.h"

namespace tarn::cache {
namespace {

struct Miss {
  int64_t file_id;
  Time time;
};

// Where no worker runs, as on a standby, nothing else bounds the file.
constexpr int64_t kMostDemandBytes = 4 << 20;

}  // namespace

void note_demand(Oid table, std::span<const int64_t> file_ids) try {
  if (file_ids.empty()) return;
  const std::string folder = table_folder(table);
  storage::create_folder(folder, pg_dir_create_mode, false);
  const storage::LocalFile file(folder + kDemandFile, O_WRONLY | O_CREAT | O_APPEND | O_NONBLOCK,
                                pg_file_create_mode);
  if (file.status().st_size >= kMostDemandBytes) return;
  const Time now = std::chrono::file_clock::now();
  std::string misses;
  for (const int64_t id : file_ids) misses += bytes_of(Miss{id, now});
  file.write(misses);
} catch (const Error&) {  // NOLINT(bugprone-empty-catch): the files stay uncached
}

Demand take_demand(Oid table) try {
  const std::string path = table_folder(table) + kDemandFile;
  const std::string misses = storage::LocalStore().read_whole(path, [] {});
  Demand demand;
  std::unordered_map<int64_t, Time> first_reads;
  for (size_t i = 0; i < misses.size() / sizeof(Miss); ++i) {
    const auto miss = load<Miss>(misses.data(), i);
    const auto [first, is_first] = first_reads.try_emplace(miss.file_id, miss.time);
    if (is_first) continue;
    demand.file_ids.insert(miss.file_id);
    demand.since = std::min(demand.since, first->second);
  }
  if (!demand.file_ids.empty() || std::ssize(misses) >= kMostDemandBytes ||
      misses.size() % sizeof(Miss) != 0) {
    storage::remove_path(path);
  }
  return demand;
} catch (const Error&) {
  return {};
}

}  // namespace tarn::cache
