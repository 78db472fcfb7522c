#include "engine/stream.h"

namespace tarn::engine {
namespace {
constexpr size_t kChunksAhead = 8;
}

Stream::Stream(std::shared_ptr<Database> database, std::string sql, Sleep sleep)
    : sleep_(sleep),
      database_(std::move(database)),
      driver_(database_,
              [this, sql = std::move(sql)](Connection& connection, const std::stop_token& stop) {
                connection.run(sql, [&](Chunk chunk) { offer(std::move(chunk), stop); });
              }) {}

std::optional<Chunk> Stream::next() {
  for (;; await_progress(sleep_)) {
    const bool finished = driver_.is_finished();
    if (auto chunk = take()) return chunk;
    if (finished) {
      driver_.finish(sleep_);
      return std::nullopt;
    }
  }
}

void Stream::offer(Chunk chunk, const std::stop_token& stop) {
  if (chunk.rows() == 0) return;
  std::unique_lock lock(mutex_);
  has_room_.wait(lock, stop, [&] { return ready_.size() < kChunksAhead; });
  if (stop.stop_requested()) throw EngineError(DUCKDB_ERROR_INTERRUPT, "interrupted");
  ready_.push_back(std::move(chunk));
  if (ready_.size() == 1) announce_progress();
}

std::optional<Chunk> Stream::take() {
  const std::scoped_lock lock(mutex_);
  if (ready_.empty()) return std::nullopt;
  Chunk chunk = std::move(ready_.front());
  ready_.pop_front();
  has_room_.notify_one();
  return chunk;
}

}  // namespace tarn::engine
