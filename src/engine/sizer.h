// Changes the threads and memory of an open instance, which keeps its files and its warm blocks.
#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>

#include "engine/budget.h"
#include "engine/database.h"

namespace tarn::engine {

// An idle backend runs no code, so a thread of this class gives up its memory when others want it.
// A failure to resize is not an error: the instance goes on as it was.
class Sizer {
 public:
  // Both are called on that thread.
  struct Neighbours {
    std::function<bool()> want_memory;
    std::function<void()> take_memory;
  };

  Sizer(std::shared_ptr<Database> database, Neighbours neighbours);

  [[nodiscard]] const std::shared_ptr<Database>& database() const { return database_; }

  // Neither may be called while a statement runs.
  void resize(Share share) noexcept;
  // Drops blocks until the instance has at most this much, and leaves its limit as it was.
  void trim(int64_t bytes) noexcept;

  // Between these two the memory can be taken, but not within a second of begin_rest() or touch().
  void begin_rest() noexcept;
  void end_rest() noexcept;
  void touch() noexcept;

 private:
  bool try_set(const char* name, int64_t value, const char* unit) noexcept;
  void shrink_pool(int64_t bytes) noexcept;
  void watch(const std::stop_token& stop);

  std::shared_ptr<Database> database_;
  Neighbours neighbours_;
  std::mutex mutex_;
  std::condition_variable_any has_changed_;
  Share size_;
  bool is_resting_ = false;
  bool has_pool_ = false;
  std::chrono::steady_clock::time_point last_use_;
  std::jthread watcher_;
};

}  // namespace tarn::engine
