// Takes a request from its checks to its route, and runs that in the caller's own transaction.
#pragma once

#include <chrono>
#include <set>
#include <string>
#include <vector>

#include "db/password_login.h"
#include "serve/login_throttle.h"
#include "serve/route.h"

namespace tarn::cli::serve {

class Api {
 public:
  Api(db::PasswordLogin login, std::set<std::string> hosts, std::chrono::seconds timeout);

  // Every failure becomes a response. Several threads may call this at once.
  [[nodiscard]] Response handle(Request request) const;

 private:
  [[nodiscard]] Response dispatch(Request& request) const;
  [[nodiscard]] Response run(const Route& route, const Request& request) const;
  [[nodiscard]] db::Connection log_in(const Request& request) const;

  db::PasswordLogin login_;
  mutable LoginThrottle throttle_;
  std::set<std::string> hosts_;
  std::chrono::seconds timeout_;
  std::vector<Route> routes_;
  std::string openapi_;
};

}  // namespace tarn::cli::serve
