#include "table/removed_files.h"

#include "pg/server.h"

#include "base/error.h"
#include "storage/local_file.h"
#include "storage/uri.h"

namespace tarn {

void RemovedFiles::add(const std::string& path) {
  if (enableFsync && !storage::is_on_s3(path)) folders_.insert(storage::parent_of(path));
}

void RemovedFiles::make_durable() const {
  for (const std::string& folder : folders_) {
    try {
      storage::sync_folder(folder);
    } catch (const Error& error) {
      // A folder goes only after such a sync.
      if (error.sqlstate() != sqlstate::kUndefinedFile) throw;
    }
  }
}

bool RemovedFiles::try_make_durable() const noexcept try {
  make_durable();
  return true;
} catch (const std::exception&) {
  return false;
}

}  // namespace tarn
