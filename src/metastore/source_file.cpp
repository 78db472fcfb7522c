#include "metastore/source_file.h"

#include <fcntl.h>

extern "C" {
#include <common/file_perm.h>
}

#include "catalog/catalog_server.h"
#include "catalog/folders.h"
#include "metastore/call.h"
#include "node/session.h"
#include "pg/engine_host.h"
#include "storage/local_file.h"
#include "storage/uri.h"
#include "table/cleanup.h"
#include "table/stores.h"

namespace tarn::metastore {
namespace {

constexpr int64_t kWritebackBytes = int64_t{8} << 20U;

// As far as it exists.
std::string real_location(const std::string& location) {
  if (storage::is_on_s3(location)) return location;
  std::error_code failure;
  const std::string real =
      std::filesystem::weakly_canonical(std::filesystem::absolute(location), failure);
  errno = failure.value();
  if (failure) storage::fail("open", location);
  return location.ends_with('/') ? storage::with_slash(real) : real;
}

// Whether the file can hold rows of a table, whose own privileges then decide who reads them.
bool is_tarns_own(const std::string& location) {
  if (is_in_data_directory(location) &&
      !location.starts_with(real_location(catalog::storage_folder()))) {
    return true;
  }
  const std::vector<catalog::Storage> storages = catalog::all_storages_ever();
  const auto is_a_root = [&](const std::string& folder) {
    std::error_code unknown;
    return std::ranges::any_of(
               storages,
               [&](const auto& each) { return real_location(each.location) == folder; }) ||
           std::filesystem::exists(owner_file({.location = folder}), unknown);
  };
  for (size_t end = location.rfind('/'); end > 0 && end != std::string::npos;) {
    const size_t start = location.rfind('/', end - 1) + 1;
    if (is_table_folder_name(location.substr(start, end - start)) &&
        is_a_root(location.substr(0, start)))
      return true;
    end = start - 1;
  }
  return false;
}

}  // namespace

bool is_in_data_directory(const std::string& location) {
  return real_location(location).starts_with(real_location("./"));
}

std::string locate_folder(const catalog::Storage& storage, const std::string& path) {
  const std::string real = real_location(storage.location + path);
  if (!real.starts_with(real_location(storage.location))) {
    fail_argument(fmt("path \"{}\" leaves storage \"{}\"", path, storage.name));
  }
  if (!storage::is_on_s3(real)) storage::require_folder(real);
  return real;
}

std::vector<SourceFile> SourceFile::ask_for(const std::string& path, bool lists) {
  // It is read with the node's access to files, and the node's secret.
  if (path.contains("://")) pg::require_admin("name a file by its URI");
  auto files = node::decode<std::vector<SourceFile>>(
      node::Session::for_reading().request("node_sources", {path, lists ? "t" : "f"}));
  for (SourceFile& file : files) {
    if (!file.confine_.empty()) file.confine_ = real_location(file.confine_);
    file.require_allowed(real_location(file.location_));
  }
  return files;
}

SourceFile SourceFile::at(const std::string& path) {
  if (catalog::is_node()) return ask_for(path, false).at(0);
  SourceFile file;
  file.name_ = path;
  if (path.contains("://")) {
    pg::require_admin("name a file by its URI");
    file.location_ = storage::location_of(path);
  } else {
    const size_t slash = path.find('/');
    if (slash == 0 || slash == std::string::npos) {
      fail_argument(fmt("invalid path \"{}\"", path),
                    "Write FOLDER/FILE, or FOLDER/ for all its files.");
    }
    const catalog::Folder folder = catalog::use_folder(path.substr(0, slash));
    if (!pg::is_admin() &&
        pg::call(pg_class_aclcheck, folder.proxy, GetUserId(), ACL_SELECT) != ACLCHECK_OK) {
      throw Error(sqlstate::kInsufficientPrivilege,
                  fmt("permission denied for folder \"{}\"", folder.name));
    }
    file.confine_ = locate_folder(catalog::use_storage(folder.storage), folder.path);
    file.location_ = file.confine_ + storage::clean_path(path.substr(slash));
  }
  file.require_allowed(real_location(file.location_));
  return file;
}

std::vector<SourceFile> SourceFile::all_at(const std::string& path) {
  // A directory that a URI names need not be shared.
  if (catalog::is_node() && !path.starts_with(storage::kFileScheme)) return ask_for(path, true);
  const SourceFile named = at(path);
  if (!path.ends_with('/')) return {named};
  std::vector<SourceFile> files;
  for (const std::string& name :
       store_of(named.location_)->list(named.location_, pg::check_for_interrupts)) {
    if (name.starts_with('.') || name.starts_with('_')) continue;
    if (name.ends_with('/')) {
      fail_argument(fmt("\"{}\" holds the directory \"{}\"", path, name),
                    "Load each directory of files by itself.");
    }
    SourceFile& file = files.emplace_back(named);
    file.name_ += name;
    file.location_ += name;
    file.require_allowed(real_location(file.location_));
  }
  if (files.empty() && storage::is_on_s3(named.location_)) {
    throw Error(sqlstate::kUndefinedFile, fmt("there is no file in \"{}\"", path));
  }
  return files;
}

void SourceFile::require_allowed(const std::string& real) const {
  if (!real.starts_with(confine_)) fail_argument(fmt("path \"{}\" leaves its folder", name_));
  if ((confine_.empty() && pg::call(superuser)) || !is_tarns_own(real)) return;
  fail_argument(fmt("path \"{}\" leads to the files of a table or of the server", name_),
                "Read a table with SELECT.");
}

std::unique_ptr<storage::LocalFile> SourceFile::open_local() const {
  if (!location_.ends_with('/')) {
    auto file = std::make_unique<storage::LocalFile>(location_, O_RDONLY | O_NONBLOCK);
    require_allowed(file->real_path());  // a link can have changed since it was first checked
    if (S_ISREG(file->status().st_mode)) return file;
  }
  fail_argument(fmt("\"{}\" is not a file", name_),
                "Only add_files() takes a directory, with a final slash.");
}

void SourceFile::copy_footer_to(const std::string& local_path) const {
  constexpr int64_t kTrailerBytes = 8;  // the footer's length, and the magic number
  const auto file = storage::is_on_s3(location_) ? nullptr : open_local();
  const int64_t size = file ? file->status().st_size : 0;
  std::string tail(kTrailerBytes, '\0');
  if (size > kWritebackBytes) file->read_at(size - kTrailerBytes, tail);
  const int64_t footer_bytes = load<uint32_t>(tail.data());
  if (!tail.ends_with("PAR1") || footer_bytes > size - kTrailerBytes) {
    copy_to(local_path);
    return;
  }
  tail.resize(footer_bytes + kTrailerBytes);
  file->read_at(size - std::ssize(tail), tail);
  storage::LocalFile(local_path, O_WRONLY | O_CREAT | O_EXCL, pg_file_create_mode)
      .write("PAR1" + tail);
}

void SourceFile::read(const storage::Consume& consume) const {
  if (storage::is_on_s3(location_) && !location_.ends_with('/')) {
    store_of(location_)->read(location_, consume, pg::check_for_interrupts);
    return;
  }
  open_local()->read([&](std::string_view bytes) {
    pg::check_for_interrupts();
    consume(bytes);
  });
}

storage::Digest SourceFile::copy_to(const std::string& local_path) const {
  const storage::LocalFile copy(local_path, O_WRONLY | O_CREAT | O_EXCL, pg_file_create_mode);
  storage::Digest digest;
  read([&](std::string_view bytes) {
    const int64_t before = digest.bytes;
    digest.add(bytes);
    copy.write(bytes);
    if (enableFsync && digest.bytes / kWritebackBytes != before / kWritebackBytes)
      copy.start_writeback();
  });
  return digest;
}

outside::File SourceFile::as_copied_to(const std::string& local_path) const {
  return {local_path, name_, [](const std::string& sql, const outside::File::Consume& consume) {
            const auto stream = pg::run_in_engine(sql);
            while (const std::optional<engine::Chunk> chunk = stream->next()) {
              for (size_t row = 0; row < chunk->rows(); ++row) consume(*chunk, row);
            }
          }};
}

}  // namespace tarn::metastore
