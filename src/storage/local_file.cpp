#include "storage/local_file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <system_error>
#include <vector>

#include "base/bytes.h"
#include "base/error.h"
#include "base/format.h"

namespace tarn::storage {
namespace {

std::string_view sqlstate_of(int error) {
  switch (error) {
    case ENOENT:
    case ENOTDIR:
      return sqlstate::kUndefinedFile;
    case ENOSPC:
    case EDQUOT:
      return sqlstate::kDiskFull;
    case EACCES:
    case EPERM:
    case EROFS:
      return sqlstate::kInsufficientPrivilege;
    default:
      return sqlstate::kIoError;
  }
}

}  // namespace

void fail(std::string_view action, const std::string& path) {
  const int error = errno;
  throw Error(sqlstate_of(error),
              fmt("could not {} \"{}\": {}", action, path, std::generic_category().message(error)));
}

LocalFile::LocalFile(std::string path, int open_flags, mode_t mode)
    : path_(std::move(path)), descriptor_(open(path_.c_str(), open_flags | O_CLOEXEC, mode)) {
  if (descriptor_ < 0) fail("open file", path_);
}

LocalFile::~LocalFile() { close(descriptor_); }

struct stat LocalFile::status() const {
  struct stat status{};
  if (fstat(descriptor_, &status) != 0) fail("stat file", path_);
  return status;
}

void LocalFile::read(const std::function<void(std::string_view)>& consume) const {
  std::vector<char> buffer(size_t{1} << 17U);
  while (const ssize_t length = ::read(descriptor_, buffer.data(), buffer.size())) {
    if (length < 0 && errno != EINTR) fail("read file", path_);
    if (length > 0) consume({buffer.data(), static_cast<size_t>(length)});
  }
}

void LocalFile::read_at(int64_t offset, std::span<char> bytes) const {
  while (!bytes.empty()) {
    const ssize_t length = pread(descriptor_, bytes.data(), bytes.size(), offset);
    if (length == 0) errno = ENODATA;
    if (length <= 0 && errno != EINTR) fail("read file", path_);
    if (length <= 0) continue;
    bytes = bytes.subspan(length);
    offset += length;
  }
}

void LocalFile::seek(int64_t offset) const {
  if (lseek(descriptor_, offset, SEEK_SET) < 0) fail("seek in file", path_);
}

void LocalFile::write(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t length = ::write(descriptor_, bytes.data(), bytes.size());
    if (length < 0 && errno != EINTR) fail("write file", path_);
    if (length > 0) bytes.remove_prefix(length);
  }
}

void LocalFile::sync() const {
  while (fsync(descriptor_) != 0) {
    if (errno != EINTR) fail("fsync", path_);
  }
}

bool LocalFile::try_lock() const {
  if (flock(descriptor_, LOCK_EX | LOCK_NB) == 0) return true;
  if (errno != EWOULDBLOCK) fail("lock file", path_);
  return false;
}

void LocalFile::start_writeback() const {
  sync_file_range(descriptor_, 0, 0, SYNC_FILE_RANGE_WRITE);
}

std::string LocalFile::real_path() const {
  return std::filesystem::read_symlink(fmt("/proc/self/fd/{}", descriptor_));
}

std::string parent_of(const std::string& path) {
  const size_t slash = path.rfind('/', path.find_last_not_of('/'));
  return slash == std::string::npos ? "./" : path.substr(0, slash + 1);
}

void sync_folder(const std::string& path) { LocalFile(path, O_RDONLY | O_DIRECTORY).sync(); }

void create_folder(const std::string& path, mode_t mode, bool durable, const std::string& root) {
  const std::string parent = parent_of(path);
  if (parent != root && parent != "/") create_folder(parent, mode, durable, root);
  if (mkdir(path.c_str(), mode) != 0 && errno != EEXIST) fail("create directory", path);
  // Even if it was there: whoever made it may not have got this far.
  if (durable) sync_folder(parent);
}

bool remove_path(const std::string& path) noexcept try {
  std::filesystem::remove_all(path);
  return true;
} catch (const std::exception&) {
  return false;
}

void remove_empty_folders(const std::string& path) noexcept {
  std::error_code ignored;
  for (std::filesystem::directory_iterator entry(path, ignored), end; entry != end;
       entry.increment(ignored)) {
    if (is_directory(entry->symlink_status(ignored))) remove_empty_folders(entry->path());
  }
  rmdir(path.c_str());
}

void require_folder(const std::string& path) {
  if (access((path + "/.").c_str(), F_OK) != 0) fail("open directory", path);
}

FileSystem file_system_of(const std::string& path) {
  constexpr int kNfsMagic = 0x6969;
  struct statfs status{};
  if (statfs(path.c_str(), &status) != 0) fail("stat directory", path);
  return {static_cast<int64_t>(status.f_bavail) * status.f_bsize, status.f_type == kNfsMagic};
}

}  // namespace tarn::storage
