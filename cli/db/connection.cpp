#include "db/connection.h"

#include "db/result.h"

namespace tarn::cli::db {

Connection::Connection(pg_conn* owned) : handle_(owned, PQfinish) {
  if (!owned) throw std::bad_alloc();
  PQsetNoticeProcessor(owned, [](void*, const char*) {}, nullptr);
}

std::vector<Row> Connection::rows(const std::string& sql, const Row& parameters) {
  std::vector<const char*> values;
  for (const Value& parameter : parameters) {
    // libpq would silently cut the text there.
    if (parameter && parameter->contains('\0')) throw Error("22021", "text cannot contain NUL");
    values.push_back(parameter ? parameter->c_str() : nullptr);
  }
  const Result result =
      checked(*this, PQexecParams(handle(), sql.c_str(), static_cast<int>(values.size()), nullptr,
                                  values.data(), nullptr, nullptr, 0));
  std::vector<Row> rows(PQntuples(result.get()), Row(PQnfields(result.get())));
  for (int row = 0; row < PQntuples(result.get()); ++row) {
    for (int column = 0; column < PQnfields(result.get()); ++column) {
      if (PQgetisnull(result.get(), row, column)) continue;
      rows[row][column] = PQgetvalue(result.get(), row, column);
    }
  }
  return rows;
}

Value Connection::value(const std::string& sql, const Row& parameters) {
  std::vector<Row> found = rows(sql, parameters);
  return found.empty() ? std::nullopt : std::move(found[0].at(0));
}

void Connection::execute(const std::string& sql) { checked(*this, PQexec(handle(), sql.c_str())); }

std::string Connection::user() const { return PQuser(handle()); }

std::string Connection::database() const { return PQdb(handle()); }

std::string Connection::host_and_port() const {
  std::string host = PQhost(handle());
  if (host.starts_with('/') || host.starts_with('@')) host = "localhost";
  if (host.contains(':')) host = "[" + host + "]";
  const std::string port = PQport(handle());
  return host + ":" + (port.empty() ? "5432" : port);
}

bool Connection::is_open() const { return PQstatus(handle()) == CONNECTION_OK; }

std::string Connection::last_error() const {
  std::string message = PQerrorMessage(handle());
  if (message.ends_with('\n')) message.pop_back();
  return message;
}

}  // namespace tarn::cli::db
