#include "engine/sizer.h"

#include "base/format.h"
#include "base/signals.h"

namespace tarn::engine {
namespace {
constexpr std::chrono::seconds kRest(1);
}

Sizer::Sizer(std::shared_ptr<Database> database, Neighbours neighbours)
    : database_(std::move(database)),
      neighbours_(std::move(neighbours)),
      size_{database_->limits().threads, database_->limits().memory_bytes} {
  const BlockedSignals inherited_by_the_thread;
  watcher_ = std::jthread([this](const std::stop_token& stop) { watch(stop); });
}

bool Sizer::try_set(const char* name, int64_t value, const char* unit) noexcept {
  if (database_->is_broken()) return false;  // its threads can be stuck
  try {
    const BlockedSignals inherited_by_new_threads;
    Connection(*database_).run(fmt("SET GLOBAL {} = '{}{}'", name, value, unit), [](const Chunk&) {
    });
    return true;
  } catch (const std::exception&) {
    return false;
  }
}

void Sizer::resize(Share share) noexcept {
  const std::scoped_lock lock(mutex_);
  if (share.threads != size_.threads && try_set("threads", share.threads, "")) {
    size_.threads = share.threads;
  }
  if (share.memory_bytes != size_.memory_bytes &&
      try_set("memory_limit", share.memory_bytes, "B")) {
    size_.memory_bytes = share.memory_bytes;
  }
}

void Sizer::shrink_pool(int64_t bytes) noexcept {
  // One that fails has still dropped all that it could.
  const bool is_lowered = try_set("memory_limit", bytes, "B");
  if (!try_set("memory_limit", size_.memory_bytes, "B") && is_lowered) size_.memory_bytes = bytes;
}

void Sizer::trim(int64_t bytes) noexcept {
  const std::scoped_lock lock(mutex_);
  shrink_pool(bytes);
}

void Sizer::begin_rest() noexcept {
  const std::scoped_lock lock(mutex_);
  is_resting_ = true;
  last_use_ = std::chrono::steady_clock::now();
  if (!std::exchange(has_pool_, true)) has_changed_.notify_one();
}

void Sizer::end_rest() noexcept {
  const std::scoped_lock lock(mutex_);
  is_resting_ = false;
}

void Sizer::touch() noexcept {
  const std::scoped_lock lock(mutex_);
  last_use_ = std::chrono::steady_clock::now();
}

void Sizer::watch(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (has_changed_.wait(lock, stop, [&] { return has_pool_; })) {
    has_changed_.wait_for(lock, stop, kRest, [] { return false; });
    if (stop.stop_requested()) return;
    if (!is_resting_ || std::chrono::steady_clock::now() - last_use_ < kRest ||
        !neighbours_.want_memory()) {
      continue;
    }
    shrink_pool(kLeastPoolBytes);
    neighbours_.take_memory();
    has_pool_ = false;
  }
}

}  // namespace tarn::engine
