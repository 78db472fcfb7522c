// The rows of a pushed query, for the executor.
#pragma once

#include "direct/select.h"
#include "engine/stream.h"
#include "pg/memory.h"
#include "translate/translate.h"

namespace tarn::pushdown {

class QueryResult {
 public:
  QueryResult(std::vector<translate::Output> outputs, std::unique_ptr<engine::Stream> stream)
      : outputs_(std::move(outputs)), stream_(std::move(stream)) {}
  QueryResult(std::vector<translate::Output> outputs, direct::Answer answer)
      : outputs_(std::move(outputs)), answer_(std::move(answer)) {}

  // Whether the engine can no longer fail on it.
  [[nodiscard]] bool is_complete() const { return stream_ == nullptr; }

  // False after the last row. Its values are made in `memory`, which is reset.
  bool read(TupleTableSlot* slot, const pg::Arena& memory);

 private:
  std::vector<translate::Output> outputs_;
  std::unique_ptr<engine::Stream> stream_;
  engine::Chunk chunk_;
  direct::Answer answer_;
  size_t row_ = 0;  // in the chunk or the answer
};

}  // namespace tarn::pushdown
