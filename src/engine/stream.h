// The rows of one statement, computed a little ahead of their reader.
#pragma once

#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "engine/driver.h"

namespace tarn::engine {

class Stream {
 public:
  Stream(std::shared_ptr<Database> database, std::string sql, Sleep sleep);

  // Nothing after the last chunk. Throws EngineError.
  [[nodiscard]] std::optional<Chunk> next();

 private:
  void offer(Chunk chunk, const std::stop_token& stop);
  std::optional<Chunk> take();

  Sleep sleep_;
  std::shared_ptr<Database> database_;  // owns the memory of the chunks
  std::mutex mutex_;
  std::condition_variable_any has_room_;
  std::deque<Chunk> ready_;
  Driver driver_;  // last: its thread uses the members above
};

}  // namespace tarn::engine
