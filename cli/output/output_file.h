// A file that appears whole or not at all. A process has at most one at a time.
#pragma once

#include <cstdio>
#include <memory>
#include <string>
#include <string_view>

namespace tarn::cli {

class OutputFile {
 public:
  // "-" is standard output. That, a pipe or a device is written directly. Failures are Errors.
  explicit OutputFile(const std::string& name);
  ~OutputFile();
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;

  [[nodiscard]] const std::string& name() const { return name_; }

  void write(std::string_view bytes);
  // The absolute path under which another writer can fill it, or empty if it is written directly.
  [[nodiscard]] const std::string& draft() const { return draft_; }

  void commit();

 private:
  std::string name_;
  std::string target_;
  std::string draft_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
};

}  // namespace tarn::cli
