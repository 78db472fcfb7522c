#include "output/output_file.h"

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <filesystem>

#include "storage/local_file.h"

namespace tarn::cli {
namespace {

namespace fs = std::filesystem;

std::atomic<const char*> unfinished_draft = nullptr;

void remove_draft_and_die(int signal) {
  if (const char* path = unfinished_draft) unlink(path);
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

mode_t mode_for(const std::string& target) {
  if (struct stat old{}; stat(target.c_str(), &old) == 0) return old.st_mode & ACCESSPERMS;
  const mode_t mask = umask(0);
  umask(mask);
  return DEFFILEMODE & ~mask;
}

}  // namespace

OutputFile::OutputFile(const std::string& name)
    : name_(name == "-" ? "standard output" : name), file_(nullptr, std::fclose) {
  std::error_code unseen;
  if (name == "-") {
    file_ = {stdout, std::fflush};
  } else if (name.starts_with("/dev/std") || name.starts_with("/dev/fd/") ||
             (fs::exists(name, unseen) && !fs::is_regular_file(name))) {
    file_.reset(std::fopen(name.c_str(), "ab"));
  } else {
    const fs::path target = fs::weakly_canonical(fs::absolute(name));
    target_ = target;
    draft_ = target.parent_path() / ".tarn-XXXXXX";
    const int descriptor = mkstemp(draft_.data());
    if (descriptor >= 0) file_.reset(fdopen(descriptor, "wb"));
  }
  if (!file_) storage::fail("write", name_);
  if (draft_.empty()) return;
  unfinished_draft = draft_.c_str();
  for (const int signal : {SIGHUP, SIGINT, SIGTERM}) {
    if (std::signal(signal, remove_draft_and_die) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
}

OutputFile::~OutputFile() {
  if (const char* path = unfinished_draft.exchange(nullptr)) unlink(path);
}

void OutputFile::write(std::string_view bytes) {
  if (std::fwrite(bytes.begin(), 1, bytes.size(), file_.get()) != bytes.size()) {
    storage::fail("write", name_);
  }
}

void OutputFile::commit() {
  if (std::fflush(file_.get()) != 0) storage::fail("write", name_);
  if (draft_.empty()) return;
  if (chmod(draft_.c_str(), mode_for(target_)) != 0 || fsync(fileno(file_.get())) != 0 ||
      std::rename(draft_.c_str(), target_.c_str()) != 0) {
    storage::fail("write", name_);
  }
  unfinished_draft = nullptr;
}

}  // namespace tarn::cli
