#include "table/row_cache.h"

#include <fcntl.h>

#include <list>

extern "C" {
#include <common/file_perm.h>
#include <storage/ipc.h>
#include <utils/guc.h>
}

#include "pg/engine_host.h"
#include "storage/local_file.h"
#include "table/file_window.h"
#include "table/row_reader.h"

namespace tarn::row_cache {
namespace {

constexpr size_t kMemoryBytes = size_t{96} << 20U;
constexpr int64_t kDiskBytes = int64_t{16} << 30U;

// A row group, decoded for columns of these types.
struct Key {
  std::string path;
  int64_t first_position;
  std::vector<std::pair<Oid, int32>> types;

  auto operator<=>(const Key&) const = default;
};

struct InMemory {
  Key key;
  std::shared_ptr<const DataFile> file;
  std::unique_ptr<FileWindow> window;
  size_t bytes;
};

class Cache {
 public:
  void read(const std::shared_ptr<const DataFile>& file, int64_t position, TupleDesc descriptor,
            Datum* values, bool* nulls) {
    const auto in_row_memory = row_memory_.reuse();
    Key key{file->path, FileWindow::around(*file, position).first};
    for (int i = 0; i < descriptor->natts; ++i) {
      key.types.emplace_back(TupleDescAttr(descriptor, i)->atttypid,
                             TupleDescAttr(descriptor, i)->atttypmod);
    }
    if (const auto spilled = on_disk_.find(key); spilled != on_disk_.end()) {
      read_spilled(std::span(spilled->second).subspan(position - key.first_position), descriptor,
                   values, nulls);
      return;
    }
    if (const auto found = std::ranges::find(in_memory_, key, &InMemory::key);
        found != in_memory_.end()) {
      in_memory_.splice(in_memory_.begin(), in_memory_, found);
      found->window->read(position, descriptor, values, nulls);
      return;
    }

    auto window = std::make_unique<FileWindow>(*file, position, attributes_of(descriptor));
    const size_t bytes = window->load_all();
    window->read(position, descriptor, values, nulls);
    if (!evicted_.contains(key) || !spill(key, *window, descriptor)) {
      keep({std::move(key), file, std::move(window), bytes});
    }
  }

  void drop_spilled() noexcept {
    evicted_.clear();
    on_disk_.clear();
    disk_.reset();
    disk_bytes_ = 0;
  }

 private:
  void keep(InMemory group) {
    memory_bytes_ += group.bytes;
    in_memory_.push_front(std::move(group));
    while (memory_bytes_ > kMemoryBytes && in_memory_.size() > 1) {
      memory_bytes_ -= in_memory_.back().bytes;
      evicted_.insert(std::move(in_memory_.back().key));
      in_memory_.pop_back();
    }
  }

  // False if there is no room.
  bool spill(const Key& key, FileWindow& window, TupleDesc descriptor) {
    if (disk_bytes_ >= (temp_file_limit < 0 ? kDiskBytes : int64_t{temp_file_limit} * 1024))
      return false;
    if (!disk_) {
      disk_.emplace(pg::temporary_path("rows"), O_RDWR | O_CREAT | O_TRUNC, pg_file_create_mode);
      storage::remove_path(disk_->path());
    }
    const pg::Arena scratch;
    RowBuffer row(descriptor->natts);
    std::string tuples;
    std::vector<int64_t> offsets{disk_bytes_};
    for (int64_t at = window.positions().first; at < window.positions().end(); ++at) {
      const auto in_scratch = scratch.reuse();
      window.read(at, descriptor, row.values(), row.nulls());
      const HeapTuple tuple = pg::call(heap_form_tuple, descriptor, row.values(), row.nulls());
      tuples.append(reinterpret_cast<const char*>(tuple->t_data), tuple->t_len);
      offsets.push_back(disk_bytes_ + std::ssize(tuples));
    }
    disk_->seek(disk_bytes_);
    disk_->write(tuples);
    disk_bytes_ = offsets.back();
    on_disk_.emplace(key, std::move(offsets));
    return true;
  }

  void read_spilled(std::span<const int64_t> offsets, TupleDesc descriptor, Datum* values,
                    bool* nulls) {
    const auto length = static_cast<uint32>(offsets[1] - offsets[0]);
    HeapTupleData tuple{.t_len = length,
                        .t_data = static_cast<HeapTupleHeader>(pg::call(palloc, length))};
    disk_->read_at(offsets[0], {reinterpret_cast<char*>(tuple.t_data), length});
    pg::call(heap_deform_tuple, &tuple, descriptor, values, nulls);
  }

  std::list<InMemory> in_memory_;  // the latest used first
  size_t memory_bytes_ = 0;
  std::set<Key> evicted_;
  std::map<Key, std::vector<int64_t>> on_disk_;  // where each tuple starts, and the last ends
  std::optional<storage::LocalFile> disk_;
  int64_t disk_bytes_ = 0;
  pg::Arena row_memory_;
};

Cache* cache = nullptr;

}  // namespace

void read(const std::shared_ptr<const DataFile>& file, int64_t position, TupleDesc descriptor,
          Datum* values, bool* nulls) {
  if (cache == nullptr) {
    // It keeps the engine open, which must close before the process ends.
    pg::call([] { on_proc_exit([](int, Datum) { delete std::exchange(cache, nullptr); }, 0); });
    cache = new Cache;
  }
  cache->read(file, position, descriptor, values, nulls);
}

void drop_spilled() noexcept {
  if (cache != nullptr) cache->drop_spilled();
}

}  // namespace tarn::row_cache
