#include "openmetadata/counters.h"

extern "C" {
#include <common/hashfn.h>
#include <storage/ipc.h>
#include <storage/lwlock.h>
#include <storage/procarray.h>
#include <storage/shmem.h>
}

namespace tarn::openmetadata {
namespace {

constexpr const char* kName = "tarn usage";
constexpr size_t kBytes = 8 << 20;
constexpr size_t kBytesWithText = kBytes / 4 * 3;
constexpr size_t kBuckets = 1 << 15;

// Followed by its facts and its text. The counts change under the shared lock.
struct Entry {
  Entry* next;  // in its bucket
  uint32 hash;
  Oid database;
  int32 day;
  TransactionId first_writer;
  uint32 fact_count;
  uint32 text_bytes;
  uint64_t count;
  Run last;

  [[nodiscard]] Fact* facts() { return reinterpret_cast<Fact*>(this + 1); }
  [[nodiscard]] char* text() { return reinterpret_cast<char*>(facts() + fact_count); }
  [[nodiscard]] Shape shape() { return {{facts(), fact_count}, {text(), text_bytes}}; }
};

struct Shared {
  LWLock lock;
  uint64_t epoch;  // rises when entries move
  size_t used;
  alignas(Entry) std::array<char, kBytes> memory;
  std::array<Entry*, kBuckets> buckets;

  [[nodiscard]] Entry* at(size_t offset) {
    return reinterpret_cast<Entry*>(memory.data() + offset);
  }
  void link(Entry* entry) { entry->next = std::exchange(buckets[entry->hash % kBuckets], entry); }
};

Shared* shared = nullptr;
shmem_request_hook_type next_request = nullptr;
shmem_startup_hook_type next_startup = nullptr;

class Locked {
 public:
  explicit Locked(LWLockMode mode) { LWLockAcquire(&shared->lock, mode); }
  ~Locked() { LWLockRelease(&shared->lock); }
  Locked(const Locked&) = delete;
  Locked& operator=(const Locked&) = delete;
};

size_t size_of(const Shape& shape) {
  return MAXALIGN(sizeof(Entry) + shape.facts.size_bytes() + shape.text.size());
}

uint32 hash_of(const Shape& shape) {
  const auto hash = [](std::span<const std::byte> bytes) {
    return hash_bytes(reinterpret_cast<const unsigned char*>(bytes.data()),
                      static_cast<int>(bytes.size()));
  };
  return hash(std::as_bytes(shape.facts)) ^ hash(std::as_bytes(std::span(shape.text)));
}

int32 day_of(const Run& run) { return static_cast<int32>(run.end / USECS_PER_DAY); }

Entry* find(const Shape& shape, int32 day) {
  const uint32 hash = hash_of(shape);
  for (Entry* entry = shared->buckets[hash % kBuckets]; entry != nullptr; entry = entry->next) {
    if (entry->hash == hash && entry->database == MyDatabaseId && entry->day == day &&
        entry->shape().text == shape.text &&
        std::ranges::equal(entry->shape().facts, shape.facts)) {
      return entry;
    }
  }
  return nullptr;
}

// Needs the exclusive lock.
Entry* find_or_add(const Shape& shape, int32 day) {
  if (Entry* found = find(shape, day)) return found;
  if (shared->used + size_of(shape) > (shape.text.empty() ? kBytes : kBytesWithText)) {
    return shape.text.empty() ? nullptr : find_or_add({shape.facts, {}}, day);
  }
  auto* entry =
      new (shared->at(shared->used)) Entry{.hash = hash_of(shape),
                                           .database = MyDatabaseId,
                                           .day = day,
                                           .first_writer = GetTopTransactionIdIfAny(),
                                           .fact_count = static_cast<uint32>(shape.facts.size()),
                                           .text_bytes = static_cast<uint32>(shape.text.size())};
  std::ranges::copy(shape.facts, entry->facts());
  std::ranges::copy(shape.text, entry->text());
  shared->used += size_of(shape);
  shared->link(entry);
  return entry;
}

// Of two runs that end at once, the last can have a part of each.
void add_to(Entry* entry, const Run& last, uint64_t count) {
  std::atomic_ref(entry->count).fetch_add(count, std::memory_order_relaxed);
  std::atomic_ref(entry->last.role).store(last.role, std::memory_order_relaxed);
  std::atomic_ref(entry->last.end).store(last.end, std::memory_order_relaxed);
  std::atomic_ref(entry->last.microseconds).store(last.microseconds, std::memory_order_relaxed);
}

bool is_settled(const Entry& entry) {
  return !TransactionIdIsValid(entry.first_writer) ||
         TransactionIdIsCurrentTransactionId(entry.first_writer) ||
         !TransactionIdIsInProgress(entry.first_writer);
}

}  // namespace

void request_counters() {
  next_request = std::exchange(shmem_request_hook, [] {
    if (next_request != nullptr) next_request();
    RequestAddinShmemSpace(sizeof(Shared));
  });
  next_startup = std::exchange(shmem_startup_hook, [] {
    if (next_startup != nullptr) next_startup();
    bool exists = false;
    shared = static_cast<Shared*>(ShmemInitStruct(kName, sizeof(Shared), &exists));
    if (exists) return;
    LWLockInitialize(&shared->lock, LWLockNewTrancheId());
    LWLockRegisterTranche(shared->lock.tranche, kName);
    shared->epoch = 1;
    shared->used = 0;
    shared->buckets.fill(nullptr);
  });
}

[[gnu::noinline]] Place count_runs(const Shape& shape, const Run& last, uint64_t count) {
  const auto count_in = [&](Entry* entry) -> Place {
    if (entry == nullptr) return {};
    add_to(entry, last, count);
    return {shared->epoch,
            static_cast<size_t>(reinterpret_cast<char*>(entry) - shared->memory.data())};
  };
  if (const Locked locked(LW_SHARED); Entry* found = find(shape, day_of(last)))
    return count_in(found);
  const Locked locked(LW_EXCLUSIVE);
  return count_in(find_or_add(shape, day_of(last)));
}

[[gnu::hot]] bool count_again(Place place, std::span<const Fact> facts, const Run& run) {
  const Locked locked(LW_SHARED);
  if (place.epoch != shared->epoch) return false;
  Entry* entry = shared->at(place.offset);
  if (entry->day != day_of(run) || !std::ranges::equal(entry->shape().facts, facts)) return false;
  add_to(entry, run, 1);
  return true;
}

std::vector<Tally> take_tallies(Oid database) {
  std::vector<Tally> taken;
  const Locked locked(LW_EXCLUSIVE);
  // All that can fail comes first.
  std::vector<Entry*> kept;
  for (size_t offset = 0; offset < shared->used; offset += size_of(shared->at(offset)->shape())) {
    Entry* entry = shared->at(offset);
    if (entry->database == database && is_settled(*entry)) {
      const Shape shape = entry->shape();
      taken.push_back(
          {{std::from_range, shape.facts}, std::string(shape.text), entry->count, entry->last});
    } else {
      kept.push_back(entry);
    }
  }
  if (taken.empty()) return taken;
  ++shared->epoch;
  shared->used = 0;
  shared->buckets.fill(nullptr);
  for (Entry* entry : kept) {
    const size_t size = size_of(entry->shape());
    shared->link(static_cast<Entry*>(memmove(shared->at(shared->used), entry, size)));
    shared->used += size;
  }
  return taken;
}

}  // namespace tarn::openmetadata
