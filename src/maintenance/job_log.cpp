#include "maintenance/job_log.h"

extern "C" {
#include <storage/dsm_registry.h>
#include <storage/lwlock.h>
}

namespace tarn::maintenance::job_log {
namespace {

constexpr const char* kName = "tarn jobs";

struct Log {
  LWLock lock;
  std::array<Entry, 2048> entries;  // when all are in use, the one that ran longest ago gives way
};

Log& shared_log() {
  static Log* attached = nullptr;
  if (attached != nullptr) return *attached;
  const auto initialize = [](void* memory) {
    LWLockInitialize(&(new (memory) Log{})->lock, LWLockNewTrancheId());
  };
  bool found = false;
  attached = static_cast<Log*>(GetNamedDSMSegment(kName, sizeof(Log), initialize, &found));
  LWLockRegisterTranche(attached->lock.tranche, kName);
  return *attached;
}

void copy_text(std::span<char> to, const char* text) {
  const std::string_view from = text != nullptr ? text : "";
  const int room = static_cast<int>(to.size()) - 1;
  to[from.copy(to.data(), pg_mbcliplen(from.data(), static_cast<int>(from.size()), room))] = '\0';
}

void change_entry(const char* job, Oid database, const auto& change) {
  Log& log = shared_log();
  LWLockAcquire(&log.lock, LW_EXCLUSIVE);
  auto* entry = std::ranges::find_if(log.entries, [&](const Entry& each) {
    return each.database == database && strncmp(each.job.data(), job, each.job.size() - 1) == 0;
  });
  if (entry == log.entries.end()) {
    entry = std::ranges::min_element(log.entries, {}, &Entry::last_end);
    *entry = {.database = database};
    copy_text(entry->job, job);
  }
  change(*entry, GetCurrentTimestamp());
  LWLockRelease(&log.lock);
}

}  // namespace

void note_start(const char* job, Oid database) {
  change_entry(job, database, [](Entry& entry, TimestampTz now) { entry.running_since = now; });
}

void note_end(const char* job, Oid database) {
  change_entry(job, database, [](Entry& entry, TimestampTz now) {
    entry.last_start = std::exchange(entry.running_since, 0);
    entry.last_end = now;
    ++entry.runs;
  });
}

void note_failure(const char* job, Oid database, const char* step, const char* message,
                  const char* hint) {
  change_entry(job, database, [&](Entry& entry, TimestampTz now) {
    ++entry.failures;
    entry.last_failure = now;
    copy_text(entry.step, step);
    copy_text(entry.message, message);
    copy_text(entry.hint, hint);
  });
}

List* entries_of(Oid database) {
  Log& log = shared_log();
  List* copies = NIL;
  LWLockAcquire(&log.lock, LW_SHARED);
  for (const Entry& entry : log.entries) {
    if (entry.database == database)
      copies = lappend(copies, new (palloc(sizeof(Entry))) Entry(entry));
  }
  LWLockRelease(&log.lock);
  return copies;
}

}  // namespace tarn::maintenance::job_log
