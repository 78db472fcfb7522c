#include "access/database_copy.h"

extern "C" {
#include <commands/dbcommands.h>
#include <commands/defrem.h>
#include <common/file_perm.h>
}

#include "catalog/storages.h"
#include "pg/nodes.h"
#include "storage/local_file.h"
#include "wal/file_log.h"

namespace tarn::access {
namespace {

const char* template_of(const CreatedbStmt* statement) {
  for (DefElem* option : pg::items<DefElem>(statement->options)) {
    if (std::string_view(option->defname) == "template" && option->arg != nullptr) {
      return pg::call(defGetString, option);
    }
  }
  return "template1";
}

}  // namespace

void copy_template_storage(const CreatedbStmt* statement) {
  pg::call(CommandCounterIncrement);
  const auto folder_of = [](const char* database) {
    return catalog::storage_folder(pg::call(get_database_oid, database, false));
  };
  const std::string source = folder_of(template_of(statement));
  const std::string copy = folder_of(statement->dbname);
  if (!std::filesystem::exists(source)) return;

  // Files never change, so a link is as good as a copy. The template has no writer.
  wal::remove_logged(copy);
  for (const auto& table : std::filesystem::directory_iterator(source)) {
    if (!table.is_directory() || table.path().filename() == "tmp") continue;
    const std::filesystem::path folder = copy / table.path().filename();
    storage::create_folder(folder, pg_dir_create_mode, enableFsync);
    for (const auto& file : std::filesystem::directory_iterator(table)) {
      pg::check_for_interrupts();
      std::filesystem::create_hard_link(file, folder / file.path().filename());
      wal::log_file(folder / file.path().filename());
    }
    if (enableFsync) storage::sync_folder(folder);
  }
}

}  // namespace tarn::access
