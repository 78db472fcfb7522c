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

// Hive partitions are folders in folders.
void link_files(const std::filesystem::path& source, const std::filesystem::path& copy) {
  storage::create_folder(copy, pg_dir_create_mode, enableFsync);
  for (const auto& entry : std::filesystem::directory_iterator(source)) {
    pg::check_for_interrupts();
    const std::filesystem::path link = copy / entry.path().filename();
    if (entry.is_directory()) {
      link_files(entry, link);
      continue;
    }
    std::filesystem::create_hard_link(entry, link);
    wal::log_file(link);
  }
  if (enableFsync) storage::sync_folder(copy);
}

}  // namespace

void check_template(const CreatedbStmt* statement) {
  const char* name = template_of(statement);
  if (!catalog::uses_outside_storages(pg::call(get_database_oid, name, true))) return;
  throw Error(
      sqlstate::kFeatureNotSupported,
      fmt("cannot copy database \"{}\", which has lake tables outside the default storage", name),
      {}, "Use pg_dump.");
}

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
    link_files(table, copy / table.path().filename());
  }
}

}  // namespace tarn::access
