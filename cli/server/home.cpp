#include "server/home.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <fstream>
#include <sstream>
#include <system_error>

#include "common/command.h"
#include "common/encoding.h"
#include "server/identity.h"

namespace tarn::cli::server {
namespace {

// Marks the folder as ours, and is its lock.
constexpr const char* kMarker = "tarn-server";

std::filesystem::path default_folder() {
  const auto variable = [](const char* name) {
    const char* value = std::getenv(name);
    return std::filesystem::path(value != nullptr ? value : "");
  };
  if (variable("XDG_DATA_HOME").is_absolute()) return variable("XDG_DATA_HOME") / "tarn";
  if (variable("HOME").is_absolute()) return variable("HOME") / ".local/share/tarn";
  throw Fatal(Exit::kUsage, "HOME is not set; name the server's folder");
}

[[noreturn]] void fail_on(const std::string& action, const std::filesystem::path& path) {
  const int error = errno;
  throw std::system_error(error, std::generic_category(), "cannot " + action + " " + path.string());
}

void make_empty_folder(const std::filesystem::path& path) {
  std::error_code error;
  std::filesystem::create_directories(path, error);
  const bool is_empty = !error && std::filesystem::is_empty(path, error);
  if (error) throw std::system_error(error, "cannot use " + path.string() + " as a folder");
  // Another tarn may have marked it meanwhile.
  if (!is_empty && !std::filesystem::exists(path / kMarker)) {
    throw Fatal(Exit::kUsage, path.string() + " holds other files; name a new or empty folder");
  }
  if (chmod(path.c_str(), S_IRWXU) != 0) fail_on("protect", path);
}

}  // namespace

Home::Home(const std::string& folder, IfNew if_new)
    : path_(folder.empty() ? default_folder() : std::filesystem::absolute(folder)) {
  path_ = std::filesystem::weakly_canonical(path_);
  if (printable(path_.string()) != path_) {  // PostgreSQL's lock file has it on a line
    throw Fatal(Exit::kUsage, "the folder's path cannot have control characters");
  }
  if (!std::filesystem::exists(path_ / kMarker)) {
    if (if_new == IfNew::kRefuse) {
      throw Fatal(Exit::kUsage, path_.string() + " is not the folder of a `tarn up`");
    }
    make_empty_folder(path_);
  }
  has_access_of_root_ = leave_root(path_);
  if (chdir(path_.c_str()) != 0) fail_on("as user " + std::to_string(geteuid()) + " enter", path_);
  // Whoever can write there could plant links and settings, and so act as this user.
  if (struct stat own{};
      stat(".", &own) != 0 || own.st_uid != geteuid() || (own.st_mode & S_IWOTH) != 0) {
    throw Fatal(Exit::kUsage, path_.string() + " is another user's, or all users can write to it");
  }
  lock_ = open(kMarker, O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (lock_ < 0 || flock(lock_, LOCK_EX) != 0) fail_on("lock", path_ / kMarker);
}

Home::~Home() { close(lock_); }

std::optional<std::string> Home::read(const std::string& name) const {
  const std::ifstream file(path_ / name);
  if (!file) return std::nullopt;
  return (std::ostringstream() << file.rdbuf()).str();
}

void Home::write(const std::string& name, const std::string& text) const {
  const std::filesystem::path draft = path_ / (name + ".new");
  const int file = open(draft.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (file < 0) fail_on("create", draft);
  const bool is_written =
      ::write(file, text.data(), text.size()) == std::ssize(text) && fsync(file) == 0;
  if (close(file) != 0 || !is_written) fail_on("write", draft);
  std::filesystem::rename(draft, path_ / name);
}

}  // namespace tarn::cli::server
