#include "publishing/folder.h"

#include <fcntl.h>

extern "C" {
#include <common/file_perm.h>
}

#include "pg/uuid.h"
#include "storage/uri.h"

namespace tarn::publishing {

std::string uri_of(const std::string& location) {
  std::string uri = location;
  if (!storage::is_on_s3(location)) {
    const std::string base = location.starts_with('/') ? "" : fmt("{}/", DataDir);
    uri = fmt("{}{}{}", storage::kFileScheme, base, location);
  }
  const int length = static_cast<int>(uri.size());
  const int valid = pg_encoding_verifymbstr(PG_UTF8, uri.c_str(), length);
  if (valid == length && uri.find_first_of("?#") == std::string::npos) return uri;
  throw Error(sqlstate::kFeatureNotSupported,
              fmt("cannot publish files in \"{}\"", storage::percent_encode(uri, "/:")),
              "Iceberg readers need a path in UTF-8, and take ? and # for its end.",
              "Keep the table on a storage with a plainer path.");
}

std::string as_server_text(const std::string& uri) {
  return pg::call(pg_any_to_server, uri.c_str(), static_cast<int>(uri.size()), PG_UTF8);
}

new_files::Destination Folder::reserve(std::string_view prefix, std::string_view suffix) const {
  // pg_basebackup takes paths of up to 99 bytes, and tarn/<database OID>/<UUID>/ can need 53.
  constexpr size_t kLongestName = 46;
  const std::string unique = pg::new_uuid().substr(0, kLongestName - prefix.size() - suffix.size());
  return new_files::reserve_in(storage_, name_, fmt("{}{}{}", prefix, unique, suffix));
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
