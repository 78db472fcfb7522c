#include "db/password_login.h"

#include <libpq-fe.h>
#include <poll.h>

namespace tarn::cli::db {
namespace {

using Clock = std::chrono::steady_clock;

Connection start_connecting(const Settings& settings) {
  const SettingArrays arrays(settings);
  return Connection(PQconnectStartParams(arrays.keywords.data(), arrays.values.data(), 0));
}

void finish_connecting(const Connection& connection, Clock::time_point deadline) {
  if (PQstatus(connection.handle()) == CONNECTION_BAD) return;
  auto state = PGRES_POLLING_WRITING;
  while (state == PGRES_POLLING_READING || state == PGRES_POLLING_WRITING) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now()).count();
    const short event = state == PGRES_POLLING_READING ? POLLIN : POLLOUT;
    pollfd socket{.fd = PQsocket(connection.handle()), .events = event};
    if (left <= 0) throw Error(kConnectionFailure, "PostgreSQL did not answer in time");
    if (poll(&socket, 1, static_cast<int>(left)) > 0) state = PQconnectPoll(connection.handle());
  }
}

// libpq keeps no SQLSTATE of a failed login, but for the one in a verbose message, which reads
// "connection to ... failed: FATAL:  28P01: password authentication failed ...".
std::string sqlstate_in(const std::string& message) {
  constexpr size_t kLength = 5;
  const size_t severity_end = message.find(":  ");
  if (severity_end != std::string::npos) {
    const std::string rest = message.substr(severity_end + 3);
    if (rest.find(':') == kLength) return rest.substr(0, kLength);
  }
  return message.contains("authentication method requirement") ? kPasswordNotAsked
                                                               : kConnectionFailure;
}

}  // namespace

PasswordLogin::PasswordLogin(const Target& target, std::chrono::seconds timeout)
    : settings_(target.settings()), timeout_(timeout) {
  const Settings resolved = settings_of(start_connecting(settings_));
  // These stand in for a password, and no setting can take back what a service file gives.
  if (resolved.contains("scram_client_key") || resolved.contains("scram_server_key")) {
    throw Fatal(Exit::kUsage, "the connection's SCRAM keys would log callers in: remove them");
  }
  // Left open, the database would be the one named after each caller.
  if (resolved.contains("dbname")) settings_["dbname"] = resolved.at("dbname");
  // A stricter choice of the operator's stays.
  const bool only_scram =
      resolved.contains("require_auth") && resolved.at("require_auth") == "scram-sha-256";
  settings_["require_auth"] = only_scram ? "scram-sha-256" : "scram-sha-256,md5,password";
  settings_["sslcertmode"] = "disable";
  settings_["gssencmode"] = "disable";
  settings_["connect_timeout"] = std::to_string(timeout.count());

  const SettingArrays arrays(settings_);
  const PGPing answer = PQpingParams(arrays.keywords.data(), arrays.values.data(), 0);
  if (answer == PQPING_NO_ATTEMPT || answer == PQPING_NO_RESPONSE) {
    const Connection attempt(PQconnectdbParams(arrays.keywords.data(), arrays.values.data(), 0));
    throw Fatal(Exit::kNoDatabase, attempt.last_error());
  }
}

Connection PasswordLogin::connect(const std::string& user, const std::string& password) const {
  // libpq fills an empty value from its own sources, and reads a value only up to a NUL.
  if (user.empty() || password.empty() || user.contains('\0') || password.contains('\0')) {
    throw Error(kInvalidPassword, "a login needs a user name and a password");
  }
  Settings settings = settings_;
  settings["user"] = user;
  settings["password"] = password;
  Connection connection = start_connecting(settings);
  PQsetErrorVerbosity(connection.handle(), PQERRORS_VERBOSE);
  finish_connecting(connection, Clock::now() + timeout_);
  if (!connection.is_open()) {
    throw Error(sqlstate_in(connection.last_error()), connection.last_error());
  }
  return connection;
}

}  // namespace tarn::cli::db
