#include "server/identity.h"

#include <grp.h>
#include <sched.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <fstream>
#include <string>
#include <system_error>

#include "common/command.h"

namespace tarn::cli::server {
namespace {

constexpr uid_t kNobody = 65534;

bool write_to_kernel(const char* path, const std::string& text) {
  return (std::ofstream(path) << text << std::flush).good();
}

// A user namespace changes only the name, so it works with an installation under /root.
bool enter_user_namespace() {
  const std::string nobody = std::to_string(kNobody);
  const std::string group = std::to_string(getegid());
  return unshare(CLONE_NEWUSER) == 0 && write_to_kernel("/proc/self/setgroups", "deny") &&
         write_to_kernel("/proc/self/uid_map", nobody + " 0 1") &&
         write_to_kernel("/proc/self/gid_map", nobody + " " + group + " 1");
}

// In a child, since there is no way back from a failure halfway.
bool can_enter_user_namespace() {
  const pid_t child = fork();
  if (child == 0) _exit(enter_user_namespace() ? 0 : 1);
  int status = 0;
  return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

void become(uid_t user, gid_t group) {
  if (setgroups(0, nullptr) != 0 || setgid(group) != 0 || setuid(user) != 0) {
    throw std::system_error(errno, std::generic_category(),
                            "cannot become user " + std::to_string(user));
  }
}

}  // namespace

bool leave_root(const std::filesystem::path& folder) {
  if (geteuid() != 0) return false;
  struct stat status{};
  if (stat(folder.c_str(), &status) != 0) {
    throw std::system_error(errno, std::generic_category(), folder.string());
  }
  if (status.st_uid != 0) {
    become(status.st_uid, status.st_gid != 0 ? status.st_gid : kNobody);
    return false;
  }
  if (can_enter_user_namespace() && enter_user_namespace()) return true;
  if (!std::filesystem::is_empty(folder) || chown(folder.c_str(), kNobody, kNobody) != 0) {
    throw Fatal(Exit::kFailed, "PostgreSQL refuses to run as root; give " + folder.string() +
                                   " to another user, with chown -R");
  }
  become(kNobody, kNobody);
  return false;
}

}  // namespace tarn::cli::server
