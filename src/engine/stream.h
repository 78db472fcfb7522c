// The rows of one statement, computed a little ahead of their reader.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "engine/driver.h"

namespace tarn::engine {

class Stream {
 public:
  // See Connection::run_and_keep for one that `may_be_kept`.
  Stream(const std::shared_ptr<Database>& database, std::string sql, Sleep sleep,
         bool may_be_kept = false);

  // Nothing after the last chunk. Throws EngineError.
  [[nodiscard]] std::optional<Chunk> next();

 private:
  class Queue;

  Sleep sleep_;
  std::shared_ptr<Queue> queue_;
  std::optional<Driver> driver_;  // none for a statement that has run at once
};

}  // namespace tarn::engine
