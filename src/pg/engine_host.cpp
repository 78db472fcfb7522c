#include "pg/engine_host.h"

extern "C" {
#include <common/file_perm.h>
#include <common/file_utils.h>
#include <storage/ipc.h>
#include <storage/latch.h>
#include <utils/guc.h>
#include <utils/wait_event.h>
}

#include "base/machine.h"
#include "engine/sizer.h"
#include "pg/engine_shares.h"
#include "pg/guard.h"
#include "pg/settings.h"
#include "storage/local_file.h"

namespace tarn::pg {
namespace {

std::optional<engine::Sizer> current_engine;
int databases_opened = 0;

// This backend's share of the budget, for as long as any of its drivers lives.
class Permit {
 public:
  Permit() {
    if (current_engine) current_engine->end_rest();
    try {
      share_ = shares::take();
    } catch (...) {
      if (current_engine) current_engine->begin_rest();
      throw;
    }
  }

  ~Permit() {
    // Asking the engine what it holds would cost as much as a small query.
    const int64_t held = std::min(machine::private_bytes(), share_.memory_bytes);
    const int64_t kept = shares::give_back(held);
    if (!current_engine) return;
    if (kept < held) current_engine->trim(kept);
    current_engine->begin_rest();
  }

  Permit(const Permit&) = delete;
  Permit& operator=(const Permit&) = delete;

  [[nodiscard]] engine::Share share() const { return share_; }

 private:
  engine::Share share_;
};

std::shared_ptr<void> admit_driver(const engine::Database& database) {
  static std::weak_ptr<Permit> latest;
  if (auto permit = latest.lock()) return permit;
  auto permit = std::make_shared<Permit>();
  latest = permit;
  if (current_engine && current_engine->database().get() == &database) {
    current_engine->resize(permit->share());
  }
  return permit;
}

void close_engine(int /*status*/, Datum /*unused*/) {
  current_engine.reset();
  if (!engine::has_abandoned_work()) return;
  // Registered last, it runs before any static destructor.
  on_exit([](int status, void* /*unused*/) { _exit(status); }, nullptr);
}

std::optional<int64_t> spill_limit() {
  return temp_file_limit >= 0 ? std::optional(int64_t{temp_file_limit} * 1024) : std::nullopt;
}

void open_engine() {
  // The engine's threads must end before exit() destroys its static objects.
  if (databases_opened++ == 0) {
    call(on_proc_exit, close_engine, 0);
    engine::set_admission(admit_driver);
  }
  const engine::Share share = shares::full();
  auto database = std::make_shared<engine::Database>(
      engine::Limits{share.memory_bytes, share.threads, spill_limit()},
      temporary_path(fmt("spill{}", databases_opened)));
  // Statements that still run keep the old instance alive.
  current_engine.emplace(std::move(database),
                         engine::Sizer::Neighbours{shares::is_memory_wanted, [] {
                                                     shares::keep_at_most(engine::kLeastPoolBytes);
                                                   }});
}

}  // namespace

std::shared_ptr<engine::Database> engine_database() {
  if (!current_engine || current_engine->database()->is_broken() ||
      current_engine->database()->limits().spill_bytes != spill_limit()) {
    open_engine();
  }
  current_engine->touch();
  return current_engine->database();
}

void sleep_until_readable(int descriptor) {
  const shares::Running running;
  call([&] {
    WaitLatchOrSocket(MyLatch, WL_LATCH_SET | WL_SOCKET_READABLE | WL_EXIT_ON_PM_DEATH, descriptor,
                      -1, PG_WAIT_EXTENSION);
    ResetLatch(MyLatch);
  });
  check_for_interrupts();
}

std::unique_ptr<engine::Stream> run_in_engine(std::string sql) {
  return std::make_unique<engine::Stream>(engine_database(), std::move(sql), sleep_until_readable);
}

std::string temporary_path(std::string_view name) {
  const std::string folder = fmt("base/{}/", PG_TEMP_FILES_DIR);
  storage::create_folder(folder, pg_dir_create_mode, false);
  return fmt("{}{}{}.tarn.{}", folder, PG_TEMP_FILE_PREFIX, MyProcPid, name);
}

}  // namespace tarn::pg
