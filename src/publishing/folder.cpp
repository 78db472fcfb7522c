#include "publishing/folder.h"

#include <fcntl.h>

extern "C" {
#include <common/file_perm.h>
}

#include "pg/uuid.h"
#include "storage/uri.h"

namespace tarn::publishing {

std::string uri_of(const std::string& location) {
  if (storage::is_on_s3(location)) return location;
  const std::string path = location.starts_with('/') ? location : fmt("{}/{}", DataDir, location);
  if (path.find_first_of("?#") == std::string::npos) return fmt("{}{}", storage::kFileScheme, path);
  throw Error(sqlstate::kFeatureNotSupported, fmt("cannot publish files in \"{}\"", path),
              "Iceberg readers take ? and # for the end of a path.",
              "Keep the table on a storage without them in its path.");
}

new_files::Destination Folder::reserve(std::string_view prefix, std::string_view suffix) const {
  return new_files::reserve_in(storage_, name_, fmt("{}{}{}", prefix, pg::new_uuid(), suffix));
}

std::string Folder::adopt(const catalog::PartKey& part, const std::string& role,
                          const std::string& path) {
  new_files::log(path);
  catalog::add_iceberg_file(
      part, role, {catalog::storage_id(storage_.name), name_, path.substr(path.rfind('/') + 1)});
  written_.push_back(path);
  after_each_file_();
  return uri_of(path);
}

std::string Folder::write(const catalog::PartKey& part, const std::string& role,
                          std::string_view prefix, std::string_view suffix,
                          std::string_view bytes) {
  const new_files::Destination destination = reserve(prefix, suffix);
  storage::LocalFile(destination.local_path, O_WRONLY | O_CREAT | O_EXCL, pg_file_create_mode)
      .write(bytes);
  storage::Digest digest;
  digest.add(bytes);
  destination.seal(digest, pg::check_for_interrupts);
  return adopt(part, role, destination.path);
}

txn::Step Folder::keep_files() const {
  return [paths = written_](catalog::SnapshotRun& /*run*/) {
    for (const std::string& path : paths) new_files::publish(path);
  };
}

}  // namespace tarn::publishing
