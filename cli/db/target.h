// The database that a subcommand works on, named as for any libpq program.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "common/command.h"
#include "db/connection.h"

namespace tarn::cli::db {

using Settings = std::map<std::string, std::string>;  // by libpq's keyword

struct Target {
  std::string dbname;  // a name, a connection string or a URI
  std::string host;
  std::string port;
  std::string user;

  // -d, -h and -p, followed by `others`.
  [[nodiscard]] std::vector<Option> options_and(const std::vector<Option>& others);
  // -U, for a subcommand that logs in as whoever runs it.
  [[nodiscard]] Option user_option();

  // What the command line says. libpq adds PG* variables, the service file and .pgpass.
  [[nodiscard]] Settings settings() const;
  // Throws Fatal.
  [[nodiscard]] Connection connect() const;
};

// Settings as the two arrays that libpq takes. They point into the settings.
struct SettingArrays {
  explicit SettingArrays(const Settings& settings);

  std::vector<const char*> keywords;
  std::vector<const char*> values;
};

// All the settings of a connection, whatever their source.
[[nodiscard]] Settings settings_of(const Connection& connection);

}  // namespace tarn::cli::db
