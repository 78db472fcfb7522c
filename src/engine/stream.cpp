#include "engine/stream.h"

#include <condition_variable>
#include <deque>
#include <mutex>

#include "base/signals.h"

namespace tarn::engine {

class Stream::Queue {
 public:
  explicit Queue(std::shared_ptr<Database> database) : database_(std::move(database)) {}

  void offer(Chunk chunk, const std::stop_token& stop) {
    if (chunk.rows() == 0) return;
    std::unique_lock lock(mutex_);
    has_room_.wait(lock, stop, [&] { return ready_.size() < kChunksAhead; });
    if (stop.stop_requested()) throw EngineError(DUCKDB_ERROR_INTERRUPT, "interrupted");
    ready_.push_back(std::move(chunk));
    if (ready_.size() == 1) announce_progress();
  }

  // For the reader's own thread.
  void add(Chunk chunk) {
    if (chunk.rows() > 0) ready_.push_back(std::move(chunk));
  }

  std::optional<Chunk> take() {
    const std::scoped_lock lock(mutex_);
    if (ready_.empty()) return std::nullopt;
    Chunk chunk = std::move(ready_.front());
    ready_.pop_front();
    has_room_.notify_one();
    return chunk;
  }

 private:
  static constexpr size_t kChunksAhead = 8;

  std::shared_ptr<Database> database_;  // owns the memory of the chunks
  std::mutex mutex_;
  std::condition_variable_any has_room_;
  std::deque<Chunk> ready_;
};

Stream::Stream(const std::shared_ptr<Database>& database, std::string sql, Sleep sleep,
               const StreamOptions& options)
    : sleep_(sleep), queue_(std::make_shared<Queue>(database)) {
  // The same statement on the same files is as brief again, so interrupts can wait for it. Handing
  // it to a thread would take a good part of that time.
  constexpr std::chrono::milliseconds kBrief(5);
  if (auto kept =
          options.may_be_kept ? database->kept_statements().take(sql, kBrief) : std::nullopt) {
    const std::shared_ptr<void> permit = ask_admission(*database);
    const BlockedSignals as_on_a_driver;
    Connection::run_again(*database, std::move(*kept),
                          [&](Chunk chunk) { queue_->add(std::move(chunk)); });
    return;
  }
  driver_.emplace(
      database,
      [queue = queue_, sql = std::move(sql), options](Connection& connection,
                                                      const std::stop_token& stop) {
        if (options.rota) connection.take_turns(*options.rota, stop);
        const auto run = options.may_be_kept ? &Connection::run_and_keep : &Connection::run;
        (connection.*run)(sql, [&](Chunk chunk) { queue->offer(std::move(chunk), stop); });
      },
      true);
}

std::optional<Chunk> Stream::next() {
  if (!driver_) return queue_->take();
  for (;; await_progress(sleep_)) {
    const bool finished = driver_->is_finished();
    if (auto chunk = queue_->take()) return chunk;
    if (finished) {
      driver_->finish(sleep_);
      return std::nullopt;
    }
  }
}

}  // namespace tarn::engine
