// Lends a batch to the engine, as a table that any number of statements can scan.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "engine/handle.h"
#include "model/batch.h"

namespace tarn::engine {

// The table has c<id> for the values of each column, e<id> for its irregular values, and `nothing`,
// always NULL. The engine points into the batch, which must not change while a statement runs.
class Feed {
 public:
  explicit Feed(std::shared_ptr<const Batch> batch);
  ~Feed();
  Feed(const Feed&) = delete;
  Feed& operator=(const Feed&) = delete;

  // For a FROM clause.
  [[nodiscard]] std::string sql() const;

 private:
  int64_t id_;
};

void register_feed(duckdb_connection connection);

}  // namespace tarn::engine
