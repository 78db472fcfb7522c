// Files on a local file system. Failures are Errors that name the file.
#pragma once

#include <sys/stat.h>

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>

namespace tarn::storage {

// Reports errno, with the SQLSTATE that fits it.
[[noreturn]] void fail(std::string_view action, const std::string& path);

class LocalFile {
 public:
  LocalFile(std::string path, int open_flags, mode_t mode = 0);
  ~LocalFile();
  LocalFile(const LocalFile&) = delete;
  LocalFile& operator=(const LocalFile&) = delete;

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] struct stat status() const;

  // Hands the rest of the file to `consume`, a piece at a time.
  void read(const std::function<void(std::string_view)>& consume) const;
  void read_at(int64_t offset, std::span<char> bytes) const;
  void seek(int64_t offset) const;
  void write(std::string_view bytes) const;
  void sync() const;

  // Has the disk start on what has been written, so that sync() finds less to do.
  void start_writeback() const;
  // Where the open file really is, behind any symbolic links.
  [[nodiscard]] std::string real_path() const;
  // An exclusive lock, which ends with this object or its process.
  [[nodiscard]] bool try_lock() const;

 private:
  std::string path_;
  int descriptor_;
};

[[nodiscard]] std::string parent_of(const std::string& path);

// Makes the folder's entries durable.
void sync_folder(const std::string& path);

// Also creates the parents below `root`. With `durable`, a crash cannot undo it.
void create_folder(const std::string& path, mode_t mode, bool durable,
                   const std::string& root = "./");

// Removes a file, or a folder with all that it holds. False if something remains.
bool remove_path(const std::string& path) noexcept;

// Removes the folder and those in it, as far as they hold no file.
void remove_empty_folders(const std::string& path) noexcept;

// Throws unless the path names a folder.
void require_folder(const std::string& path);

struct FileSystem {
  int64_t free_bytes;
  bool is_nfs;
};
[[nodiscard]] FileSystem file_system_of(const std::string& path);

}  // namespace tarn::storage
