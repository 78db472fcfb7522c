#pragma once

#include <sys/socket.h>

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>

namespace tarn::cli::serve {

// Cuts a connection off when its time is up. A timeout on each read is not enough: a client that
// sends a byte now and then would keep its thread for ever.
class Deadline {
 public:
  Deadline(int socket, std::chrono::seconds allowed)
      : end_(Clock::now() + allowed),
        watcher_([this, socket](const std::stop_token& stop) { watch(socket, stop); }) {}

  void extend_to(std::chrono::seconds from_now) {
    const std::scoped_lock lock(mutex_);
    end_ = Clock::now() + from_now;
  }

 private:
  using Clock = std::chrono::steady_clock;

  void watch(int socket, const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (Clock::now() < end_) {
      stopped_.wait_until(lock, stop, Clock::time_point(end_), [] { return false; });
      if (stop.stop_requested()) return;
    }
    shutdown(socket, SHUT_RDWR);
  }

  std::mutex mutex_;
  std::condition_variable_any stopped_;
  Clock::time_point end_;
  std::jthread watcher_;
};

}  // namespace tarn::cli::serve
