#include "db/target.h"

#include <libpq-fe.h>

namespace tarn::cli::db {
namespace {

Settings take_settings(PQconninfoOption* owned) {
  if (!owned) throw std::bad_alloc();
  const std::unique_ptr<PQconninfoOption, decltype(&PQconninfoFree)> guard(owned, PQconninfoFree);
  Settings settings;
  for (const PQconninfoOption* option = owned; option->keyword; ++option) {
    if (option->val && *option->val) settings[option->keyword] = option->val;
  }
  return settings;
}

Settings parse_dbname(const std::string& text) {
  if (!text.contains('=') && !text.starts_with("postgresql://") &&
      !text.starts_with("postgres://")) {
    return {{"dbname", text}};
  }
  char* error = nullptr;
  PQconninfoOption* parsed = PQconninfoParse(text.c_str(), &error);
  const std::unique_ptr<char, decltype(&PQfreemem)> guard(error, PQfreemem);
  if (error) {
    const std::string message = error;
    throw Fatal(Exit::kUsage, "--dbname: " + message.substr(0, message.find('\n')));
  }
  return take_settings(parsed);
}

}  // namespace

std::vector<Option> Target::options_and(const std::vector<Option>& others) {
  std::vector<Option> options = {
      {"-d,--dbname", "DATABASE", "The database's name, connection string or URI", &dbname},
      {"-h,--host", "HOST", "PostgreSQL's host or socket folder", &host},
      {"-p,--port", "PORT", "PostgreSQL's port", &port},
  };
  options.insert(options.end(), others.begin(), others.end());
  return options;
}

Option Target::user_option() { return {"-U,--username", "ROLE", "The role to log in as", &user}; }

Settings Target::settings() const {
  Settings settings = parse_dbname(dbname);
  // As in psql, a connection string wins over the other flags.
  settings.insert({{"host", host}, {"port", port}, {"user", user}});
  settings.insert({"fallback_application_name", "tarn"});
  settings["client_encoding"] = "UTF8";
  return settings;
}

Connection Target::connect() const {
  const Settings chosen = settings();
  const SettingArrays arrays(chosen);
  Connection connection(PQconnectdbParams(arrays.keywords.data(), arrays.values.data(), 0));
  if (!connection.is_open()) throw Fatal(Exit::kNoDatabase, connection.last_error());
  return connection;
}

SettingArrays::SettingArrays(const Settings& settings) {
  for (const auto& [keyword, value] : settings) {
    keywords.push_back(keyword.c_str());
    values.push_back(value.c_str());
  }
  keywords.push_back(nullptr);
  values.push_back(nullptr);
}

Settings settings_of(const Connection& connection) {
  return take_settings(PQconninfo(connection.handle()));
}

}  // namespace tarn::cli::db
