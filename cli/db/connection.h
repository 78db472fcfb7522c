// A connection to PostgreSQL. Values travel as text, and users' text only as parameters.
#pragma once

#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

struct pg_conn;

namespace tarn::cli::db {

using Value = std::optional<std::string>;  // nothing is NULL
using Row = std::vector<Value>;

inline constexpr const char* kConnectionFailure = "08006";

class Error : public std::runtime_error {
 public:
  struct More {
    std::string detail;
    std::string hint;
    std::string context;
  };

  Error(std::string sqlstate, const std::string& message, More more = {})
      : std::runtime_error(message), sqlstate_(std::move(sqlstate)), more_(std::move(more)) {}

  [[nodiscard]] const std::string& sqlstate() const { return sqlstate_; }
  [[nodiscard]] const More& more() const { return more_; }

 private:
  std::string sqlstate_;
  More more_;
};

class Connection {
 public:
  explicit Connection(pg_conn* owned);

  // One statement, with the parameters as $1, $2 and so on. Each of these throws Error.
  std::vector<Row> rows(const std::string& sql, const Row& parameters = {});
  // The first column of the first row, or nothing if there is no row.
  Value value(const std::string& sql, const Row& parameters = {});
  // Any number of statements.
  void execute(const std::string& sql);

  [[nodiscard]] std::string user() const;
  [[nodiscard]] std::string database() const;
  // As another program would name them for TCP.
  [[nodiscard]] std::string host_and_port() const;

  [[nodiscard]] bool is_open() const;
  // The text of libpq's last error.
  [[nodiscard]] std::string last_error() const;
  [[nodiscard]] pg_conn* handle() const { return handle_.get(); }

 private:
  std::unique_ptr<pg_conn, void (*)(pg_conn*)> handle_;
};

}  // namespace tarn::cli::db
