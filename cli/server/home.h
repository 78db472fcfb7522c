// The folder of a private server.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace tarn::cli::server {

class Home {
 public:
  // Its files, relative to it. pg_ctl hands paths to a shell, so it is given only these.
  static constexpr const char* kData = "data";
  static constexpr const char* kLog = "server.log";
  static constexpr const char* kPassword = "password";
  static constexpr const char* kPassfile = "pgpass";
  static constexpr const char* kPort = "port";

  // Makes the folder the working directory, as a user whom PostgreSQL accepts, and waits until no
  // other tarn works on it. "" is the default folder. One that holds other things is refused.
  enum class IfNew { kCreate, kRefuse };
  Home(const std::string& folder, IfNew if_new);
  ~Home();
  Home(const Home&) = delete;
  Home& operator=(const Home&) = delete;

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] bool has_access_of_root() const { return has_access_of_root_; }

  // Nothing if there is no such file.
  [[nodiscard]] std::optional<std::string> read(const std::string& name) const;
  // Replaces the file at once and durably. Only its owner can read it.
  void write(const std::string& name, const std::string& text) const;

 private:
  std::filesystem::path path_;
  bool has_access_of_root_ = false;
  int lock_ = -1;
};

}  // namespace tarn::cli::server
