#include "engine/driver.h"

#include <sys/eventfd.h>

#include <chrono>

#include "engine/signals.h"
#include "storage/local_file.h"

namespace tarn::engine {
namespace {

int progress_descriptor() {
  static const int descriptor = [] {
    const int created = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (created < 0) storage::fail("create", "eventfd");
    return created;
  }();
  return descriptor;
}

}  // namespace

void await_progress(Sleep sleep) {
  sleep(progress_descriptor());
  eventfd_t announcements = 0;
  eventfd_read(progress_descriptor(), &announcements);
}

void announce_progress() { eventfd_write(progress_descriptor(), 1); }

Driver::Driver(std::shared_ptr<Database> database, Work work)
    : database_(std::move(database)), connection_(*database_) {
  progress_descriptor();  // so that it cannot fail on the thread
  const BlockedSignals inherited_by_the_thread;
  thread_ = std::jthread([this, work = std::move(work)](const std::stop_token& stop) {
    try {
      work(connection_, stop);
    } catch (...) {
      failure_ = std::current_exception();
    }
    finished_ = true;
    announce_progress();
  });
}

Driver::~Driver() {
  thread_.request_stop();
  // Starting a statement clears the engine's interrupt flag, so once is not enough.
  while (!finished_) {
    connection_.interrupt();
    std::this_thread::sleep_for(std::chrono::microseconds(200));
  }
}

void Driver::finish(Sleep sleep) const {
  while (!finished_) await_progress(sleep);
  if (failure_) std::rethrow_exception(failure_);
}

}  // namespace tarn::engine
