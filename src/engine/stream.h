// The rows of one statement, computed a little ahead of their reader.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "engine/driver.h"

namespace tarn::engine {

struct StreamOptions {
  bool may_be_kept = false;  // see Connection::run_and_keep
  std::optional<Rota> rota;  // in which it takes turns; not for work that a commit waits for
};

class Stream {
 public:
  Stream(const std::shared_ptr<Database>& database, std::string sql, Sleep sleep,
         const StreamOptions& options = {});

  // Nothing after the last chunk. Throws EngineError.
  [[nodiscard]] std::optional<Chunk> next();

 private:
  class Queue;

  Sleep sleep_;
  std::shared_ptr<Queue> queue_;
  std::optional<Driver> driver_;  // none for a statement that has run at once
};

}  // namespace tarn::engine
