// Logs other people in, by their password and by nothing else.
//
// libpq would gladly lend them this process's own identity: PGPASSWORD, .pgpass, a service file,
// a client certificate, a Kerberos ticket, or the `trust` and `peer` that pg_hba.conf grants to
// local programs. Each of these is switched off, and the server must ask for the password.
#pragma once

#include <chrono>
#include <string>

#include "db/connection.h"
#include "db/target.h"

namespace tarn::cli::db {

inline constexpr const char* kInvalidPassword = "28P01";
// Not one of PostgreSQL's codes: the server would have let the role in without its password.
inline constexpr const char* kPasswordNotAsked = "28T01";

class PasswordLogin {
 public:
  // Throws Fatal unless the server answers.
  PasswordLogin(const Target& target, std::chrono::seconds timeout);

  // Throws Error, with the server's SQLSTATE if it sent one.
  [[nodiscard]] Connection connect(const std::string& user, const std::string& password) const;

 private:
  Settings settings_;
  std::chrono::seconds timeout_;
};

}  // namespace tarn::cli::db
