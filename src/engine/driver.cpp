#include "engine/driver.h"

#include <sys/eventfd.h>

#include <atomic>
#include <chrono>
#include <map>

#include "base/signals.h"
#include "engine/exit.h"
#include "storage/local_file.h"

namespace tarn::engine {
namespace {

using namespace std::chrono_literals;

// An interrupt that takes longer than this has met a wait for the network.
constexpr auto kPatience = 200ms;

std::atomic<int> abandoned_threads = 0;
Admission admit = nullptr;

// What stops each driver that has not been destroyed. It outlives static objects that own one.
std::map<const Driver*, std::function<void()>>& stoppers() {
  static auto& all = *new std::map<const Driver*, std::function<void()>>;
  return all;
}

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

bool has_abandoned_work() { return abandoned_threads > 0 || !stoppers().empty(); }

void stop_all_drivers() {
  for (const auto& [driver, stop] : stoppers()) stop();
}

void set_admission(Admission admission) { admit = admission; }

std::shared_ptr<void> ask_admission(const Database& database) {
  return admit != nullptr ? admit(database) : nullptr;
}

struct Driver::State {
  explicit State(std::shared_ptr<Database> opened)
      : database(std::move(opened)), connection(*database) {}

  std::shared_ptr<Database> database;
  Connection connection;
  std::exception_ptr failure;
  std::atomic<bool> finished = false;
};

Driver::Driver(std::shared_ptr<Database> database, Work work, bool may_be_abandoned)
    : permit_(ask_admission(*database)),
      state_(std::make_shared<State>(std::move(database))),
      may_be_abandoned_(may_be_abandoned) {
  progress_descriptor();  // so that it cannot fail on the thread
  const BlockedSignals inherited_by_the_thread;
  thread_ = std::jthread([state = state_, work = std::move(work)](const std::stop_token& stop) {
    try {
      work(state->connection, stop);
    } catch (...) {
      state->failure = std::current_exception();
    }
    state->finished = true;
    announce_progress();
  });
  stoppers()[this] = [this] {
    thread_.request_stop();
    const auto deadline = std::chrono::steady_clock::now() + kPatience;
    // Starting a statement clears the engine's interrupt flag, so once is not enough.
    while (thread_.joinable() && !state_->finished) {
      state_->connection.interrupt();
      std::this_thread::sleep_for(200us);
      if (may_be_abandoned_ && state_->database->reads_s3() &&
          std::chrono::steady_clock::now() > deadline) {
        state_->database->retire();  // its threads are stuck too
        ++abandoned_threads;
        thread_.detach();
      }
    }
  };
}

Driver::~Driver() { stoppers().extract(this).mapped()(); }

bool Driver::is_finished() const { return state_->finished; }

void Driver::finish(Sleep sleep) const {
  while (!state_->finished) await_progress(sleep);
  if (state_->failure) std::rethrow_exception(state_->failure);
}

}  // namespace tarn::engine
