// A private PostgreSQL server with Tarn: on loopback only, behind a random password. It has no Unix
// socket, whose path would be too long in a deep folder.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "server/home.h"

namespace tarn::cli::server {

inline constexpr const char* kHost = "127.0.0.1";
inline constexpr const char* kSuperuser = "postgres";
inline constexpr const char* kDatabase = "tarn";

class Cluster {
 public:
  explicit Cluster(const Home& home) : home_(home) {}

  [[nodiscard]] bool exists() const;
  // All or nothing.
  void create() const;

  // Nothing if it is stopped.
  [[nodiscard]] std::optional<int> running_port() const;
  // Port 0 is the last start's if that is free, and else any. Returns the one taken.
  [[nodiscard]] int start(int port, const std::map<std::string, std::string>& settings) const;
  // Makes the database and its extension, where they are missing.
  void prepare_database(int port) const;
  void stop() const;

 private:
  [[nodiscard]] std::string first_line(const char* file) const;

  const Home& home_;
};

}  // namespace tarn::cli::server
