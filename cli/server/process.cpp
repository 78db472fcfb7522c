#include "server/process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <filesystem>
#include <system_error>

#include "common/command.h"

namespace tarn::cli::server {
namespace {

std::string find_program(const std::string& name) {
  const auto folder = std::filesystem::read_symlink("/proc/self/exe").parent_path();
  if (access((folder / name).c_str(), X_OK) == 0) return folder / name;
  throw Fatal(Exit::kFailed, "cannot run " + (folder / name).string() + ": " +
                                 std::generic_category().message(errno) +
                                 "; tarn must be installed beside PostgreSQL 18's programs");
}

std::string read_to_end(int descriptor) {
  std::string text;
  std::array<char, 4096> buffer{};
  for (ssize_t size = 0; (size = read(descriptor, buffer.data(), buffer.size())) > 0;) {
    text.append(buffer.data(), size);
  }
  return text;
}

}  // namespace

void run_program(const std::string& name, std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), find_program(name));
  std::vector<char*> argv;
  for (std::string& argument : arguments) argv.push_back(argument.data());
  argv.push_back(nullptr);

  std::array<int, 2> output{};
  if (pipe2(output.data(), O_CLOEXEC) != 0) throw std::system_error(errno, std::generic_category());
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, output[1], STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output[1], STDERR_FILENO);
  pid_t child = 0;
  const int error = posix_spawn(&child, argv[0], &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(output[1]);
  std::string printed = read_to_end(output[0]);
  close(output[0]);
  if (error != 0) throw std::system_error(error, std::generic_category(), "cannot run " + name);

  int status = 0;
  if (waitpid(child, &status, 0) == child && status == 0) return;
  if (printed.ends_with('\n')) printed.pop_back();
  throw Fatal(Exit::kFailed, name + " failed:\n" + printed);
}

std::vector<std::string> forget_pg_variables() {
  std::vector<std::string> names;
  for (char** each = environ; *each != nullptr; ++each) {
    const std::string_view variable = *each;
    if (variable.starts_with("PG")) names.emplace_back(variable.substr(0, variable.find('=')));
  }
  for (const std::string& name : names) unsetenv(name.c_str());
  return names;
}

}  // namespace tarn::cli::server
