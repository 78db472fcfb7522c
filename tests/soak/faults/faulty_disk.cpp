// Preloaded into a test server, it stands between every process and the files below one folder.
//
// It fails the call that disk.py chooses, and keeps the journal from which power_loss.py undoes
// what was not synced. No part of the product knows of it, and it is never installed.
#undef _FORTIFY_SOURCE  // which would define some of these functions inline

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <climits>
#include <csignal>
#include <cstdarg>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <span>
#include <string>
#include <string_view>

// The function of the C library that one of ours hides.
#define REAL(name)                                                                          \
  [] {                                                                                      \
    static auto* const next = reinterpret_cast<decltype(&::name)>(dlsym(RTLD_NEXT, #name)); \
    return next;                                                                            \
  }()

namespace {

// As in disk.py.
enum Step : uint8_t { kRead = 1, kCreate = 2, kWrite = 4, kSync = 8, kRemove = 16, kWal = 32 };

struct Control {
  std::atomic<int32_t> victim;
  int32_t steps;        // those that count
  int32_t chosen;       // which of them goes wrong, from 1
  int32_t later_steps;  // those that fail from then on
  int32_t error;
  int32_t signal;
  int32_t cuts_write;
  int32_t stops_postmaster;
  int32_t ignored_syncs;  // kSync, kWal or both
  std::atomic<int32_t> counted;
  std::array<char, 256> place;
};

// As in power_loss.py.
enum Event : char {
  kCreated = 'c',
  kMadeFolder = 'm',
  kWritten = 'w',
  kSynced = 's',
  kNotSynced = 'n',
  kRemoved = 'r',
  kRemovedFolder = 'd',
  kRenamed = 'v',
};
constexpr std::string_view kRecordStart = "\xf7journal\xf7";

// Lets the backend act on a signal while one of its threads is still in the call.
constexpr int kHeadStartMicros = 50'000;

Control* control = nullptr;
int journal = -1;
std::atomic<bool> was_signalled = false;
std::string_view root;

[[gnu::constructor]] void attach() {
  const char* folder = getenv("TARN_FAULTY_DISK");
  if (folder == nullptr) return;
  const std::string own = std::string(folder) + "faults/";
  const int shared = REAL(open)((own + "control").c_str(), O_RDWR);
  void* memory = mmap(nullptr, sizeof(Control), PROT_READ | PROT_WRITE, MAP_SHARED, shared, 0);
  close(shared);
  journal = REAL(open)((own + "journal").c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
  if (memory == MAP_FAILED || journal < 0) abort();
  control = static_cast<Control*>(memory);
  root = strdup(folder);  // the server overwrites its environment with its title
}

// Lets a thread that is still there finish its call, as on a busy machine.
[[gnu::destructor]] void linger() {
  if (was_signalled) usleep(2 * kHeadStartMicros);
}

// It allocates nothing, since signal handlers write too.
class Path {
 public:
  explicit Path(int descriptor) { append_target_of(descriptor); }

  explicit Path(const char* name, int folder = AT_FDCWD) {
    if (name[0] != '/') {
      append_target_of(folder);
      append("/");
    }
    append(name);
  }

  [[nodiscard]] const char* c_str() const { return text_.data(); }
  [[nodiscard]] std::string_view text() const { return {text_.data(), length_}; }
  [[nodiscard]] std::string_view below_root() const { return text().substr(root.size()); }

  [[nodiscard]] bool is_watched() const {
    return control != nullptr && text().starts_with(root) && !text().ends_with("server.log");
  }

  [[nodiscard]] bool is_of_tarn() const {
    return !below_root().starts_with("server/") || below_root().contains("tarn");
  }

  [[nodiscard]] Step step_for(Step usual) const {
    return below_root().contains("/pg_wal/") ? kWal : usual;
  }

 private:
  void append(std::string_view more) {
    length_ += more.copy(&text_[length_], text_.size() - length_ - 1);
    text_[length_] = '\0';
  }

  void append_target_of(int descriptor) {
    std::array<char, 32> link{"/proc/self/cwd"};
    if (descriptor != AT_FDCWD) snprintf(link.data(), link.size(), "/proc/self/fd/%d", descriptor);
    const int error = errno;
    length_ = std::max<ssize_t>(readlink(link.data(), text_.data(), text_.size() - 1), 0);
    text_[length_] = '\0';
    errno = error;
  }

  std::array<char, PATH_MAX> text_;
  size_t length_ = 0;
};

void record(Event event, const Path& path, std::string_view bytes = {}, int64_t offset = 0,
            int64_t length = 0) {
  if (!path.is_watched()) return;
  const std::array<int64_t, 6> head{event,  path.is_of_tarn(),       offset,
                                    length, std::ssize(path.text()), std::ssize(bytes)};
  const auto part = [](const void* data, size_t size) {
    return iovec{const_cast<void*>(data), size};
  };
  const std::array parts{part(kRecordStart.begin(), kRecordStart.size()), part(&head, sizeof head),
                         part(path.c_str(), path.text().size()), part(bytes.begin(), bytes.size())};
  const int error = errno;
  if (writev(journal, parts.data(), parts.size()) < 0) abort();
  errno = error;
}

// By its name, since the caller's descriptor may be for writing only.
std::string bytes_in(const Path& path, int64_t offset, int64_t length) {
  std::string bytes(std::max<int64_t>(length, 0), '\0');
  if (bytes.empty()) return bytes;
  const int file = REAL(open)(path.c_str(), O_RDONLY | O_CLOEXEC);
  bytes.resize(std::max<ssize_t>(REAL(pread)(file, bytes.data(), bytes.size(), offset), 0));
  close(file);
  return bytes;
}

enum class Verdict : uint8_t { Proceed, Cut, Fail };

Verdict judge(Step step, const char* call, const Path& path) {
  if (!path.is_watched() || control->victim != getpid()) return Verdict::Proceed;
  if (step == kRead && !path.is_of_tarn()) return Verdict::Proceed;
  step = path.step_for(step);
  const int number = (control->steps & step) != 0 ? ++control->counted : 0;
  if (number == control->chosen) {
    snprintf(control->place.data(), control->place.size(), "%s %s", call,
             path.c_str() + root.size());
    if (control->stops_postmaster != 0) kill(getppid(), SIGSTOP);
    if (control->signal != 0) {
      was_signalled = true;
      kill(getpid(), control->signal);
      usleep(kHeadStartMicros);
    }
    if (control->cuts_write != 0) return Verdict::Cut;
  } else if (control->counted < control->chosen || (control->later_steps & step) == 0) {
    return Verdict::Proceed;
  }
  if (control->error == 0) return Verdict::Proceed;
  errno = control->error;
  return Verdict::Fail;
}

bool fails(Step step, const char* call, const Path& path) {
  return judge(step, call, path) == Verdict::Fail;
}

// `write(n)` writes the first n bytes. A negative offset stands for the file's position.
ssize_t write_to(int file, int64_t offset, size_t length, const auto& write) {
  const Path path(file);
  struct stat status{};
  if (!path.is_watched() || fstat(file, &status) != 0) return write(length);
  const Verdict verdict = judge(kWrite, "write", path);
  if (verdict == Verdict::Fail) return -1;
  if (verdict == Verdict::Cut) length = (length + 1) / 2;
  if (offset < 0)
    offset = (fcntl(file, F_GETFL) & O_APPEND) != 0 ? status.st_size : lseek(file, 0, SEEK_CUR);
  const auto covered = std::min<int64_t>(length, status.st_size - offset);
  record(kWritten, path, bytes_in(path, offset, covered), offset, static_cast<int64_t>(length));
  return write(length);
}

// The journal stands in for the disk, so nothing need be waited for.
int sync_file(int file) {
  const Path path(file);
  if (fails(kSync, "fsync", path)) {
    record(kNotSynced, path);
    return -1;
  }
  if (path.is_watched() && (control->ignored_syncs & path.step_for(kSync)) == 0)
    record(kSynced, path);
  return 0;
}

// `remove` takes the name away from whatever has it.
int remove_name(const char* call, const Path& path, const auto& remove) {
  if (!path.is_watched()) return remove();
  if (fails(kRemove, call, path)) return -1;
  struct stat status{};
  if (lstat(path.c_str(), &status) != 0) return remove();
  const bool is_folder = S_ISDIR(status.st_mode);
  const std::string bytes = bytes_in(path, 0, path.is_of_tarn() && !is_folder ? status.st_size : 0);
  if (remove() != 0) return -1;
  record(is_folder ? kRemovedFolder : kRemoved, path, bytes);
  return 0;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the library's are reserved
#pragma GCC visibility push(default)
extern "C" {

int open(const char* name, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  const mode_t mode = (flags & O_CREAT) != 0 ? va_arg(rest, mode_t) : 0;
  va_end(rest);
  const Path path(name);
  const bool is_new = (flags & O_CREAT) != 0 && access(name, F_OK) != 0;
  if (fails(is_new ? kCreate : kRead, "open", path)) return -1;
  const int file = REAL(open)(name, flags, mode);
  if (file >= 0 && is_new) record(kCreated, path);
  if (file >= 0 && (flags & O_TRUNC) != 0) record(kSynced, path);
  return file;
}

int mkdir(const char* name, mode_t mode) noexcept {
  const Path path(name);
  if (access(name, F_OK) != 0 && fails(kCreate, "mkdir", path)) return -1;
  if (REAL(mkdir)(name, mode) != 0) return -1;
  record(kMadeFolder, path);
  return 0;
}

ssize_t read(int file, void* bytes, size_t length) {
  return fails(kRead, "read", Path(file)) ? -1 : REAL(read)(file, bytes, length);
}

ssize_t pread(int file, void* bytes, size_t length, off_t offset) {
  return fails(kRead, "read", Path(file)) ? -1 : REAL(pread)(file, bytes, length, offset);
}

ssize_t write(int file, const void* bytes, size_t length) {
  return write_to(file, -1, length, [&](size_t part) { return REAL(write)(file, bytes, part); });
}

ssize_t pwrite(int file, const void* bytes, size_t length, off_t offset) {
  return write_to(file, offset, length,
                  [&](size_t part) { return REAL(pwrite)(file, bytes, part, offset); });
}

ssize_t pwritev(int file, const iovec* buffers, int count, off_t offset) {
  size_t length = 0;
  for (const iovec& each : std::span(buffers, count)) length += each.iov_len;
  return write_to(file, offset, length, [&](size_t part) {
    if (part == length) return REAL(pwritev)(file, buffers, count, offset);
    return REAL(pwrite)(file, buffers->iov_base, std::min(part, buffers->iov_len), offset);
  });
}

int fsync(int file) { return sync_file(file); }
int fdatasync(int file) { return sync_file(file); }

// A power loss keeps a truncation, and so all that came before it.
int ftruncate(int file, off_t length) noexcept {
  record(kSynced, Path(file));
  return REAL(ftruncate)(file, length);
}

int truncate(const char* name, off_t length) noexcept {
  record(kSynced, Path(name));
  return REAL(truncate)(name, length);
}

int unlink(const char* name) noexcept {
  return remove_name("unlink", Path(name), [&] { return REAL(unlink)(name); });
}

int unlinkat(int folder, const char* name, int flags) noexcept {
  return remove_name("unlink", Path(name, folder),
                     [&] { return REAL(unlinkat)(folder, name, flags); });
}

int remove(const char* name) noexcept {
  return remove_name("unlink", Path(name), [&] { return REAL(remove)(name); });
}

int rmdir(const char* name) noexcept {
  return remove_name("rmdir", Path(name), [&] { return REAL(rmdir)(name); });
}

int rename(const char* from, const char* to) noexcept {
  const Path target(to);
  if (remove_name("rename", target, [&] { return REAL(rename)(from, to); }) != 0) return -1;
  record(kRenamed, target, Path(from).text());
  return 0;
}

}  // extern "C"
#pragma GCC visibility pop
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
