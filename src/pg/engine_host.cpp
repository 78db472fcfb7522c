#include "pg/engine_host.h"

extern "C" {
#include <common/file_perm.h>
#include <common/file_utils.h>
#include <storage/ipc.h>
#include <storage/latch.h>
#include <utils/guc.h>
#include <utils/wait_event.h>
}

#include "pg/guard.h"
#include "pg/settings.h"
#include "storage/local_file.h"

namespace tarn::pg {
namespace {

std::shared_ptr<engine::Database> current_database;
int databases_opened = 0;

void close_engine(int /*status*/, Datum /*unused*/) {
  current_database.reset();
  if (!engine::has_abandoned_work()) return;
  // Registered last, it runs before any static destructor.
  on_exit([](int status, void* /*unused*/) { _exit(status); }, nullptr);
}

engine::Limits current_limits() {
  engine::Limits limits{settings::memory_limit_bytes(), settings::threads()};
  if (temp_file_limit >= 0) limits.spill_bytes = int64_t{temp_file_limit} * 1024;
  return limits;
}

}  // namespace

std::shared_ptr<engine::Database> engine_database() {
  const engine::Limits limits = current_limits();
  if (current_database && !current_database->is_broken() && current_database->limits() == limits) {
    return current_database;
  }
  // The engine's threads must end before exit() destroys its static objects.
  if (databases_opened++ == 0) {
    call(on_proc_exit, close_engine, 0);
  }
  // Statements that still run keep the old instance alive.
  current_database =
      std::make_shared<engine::Database>(limits, temporary_path(fmt("spill{}", databases_opened)));
  return current_database;
}

void sleep_until_readable(int descriptor) {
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
