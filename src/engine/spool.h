// Any number of batches as tables of the engine, in bounded memory.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/driver.h"
#include "engine/feed.h"

namespace tarn::engine {

// The newest batch is only lent. Older ones are copied into a table, which the engine can spill.
class Spool {
 public:
  Spool(std::shared_ptr<Database> database, Sleep sleep);
  ~Spool();
  Spool(const Spool&) = delete;
  Spool& operator=(const Spool&) = delete;

  // All batches have the same columns.
  void add(std::shared_ptr<const Batch> batch);

  // For FROM clauses of statements on the same database, with the columns of a Feed.
  [[nodiscard]] std::vector<std::string> tables() const;

 private:
  std::shared_ptr<Database> database_;
  Sleep sleep_;
  std::optional<Feed> newest_;
  std::string table_;  // empty until it is needed
};

}  // namespace tarn::engine
