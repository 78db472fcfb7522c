#include "db/streams.h"

#include "db/result.h"

namespace tarn::cli::db {
namespace {

void require_sent(const Connection& connection, int status) {
  if (status != 1) throw Error(kConnectionFailure, connection.last_error());
}

}  // namespace

CopyIn::CopyIn(Connection& connection, const std::string& sql) : connection_(connection) {
  connection.execute(sql);
}

void CopyIn::send(std::string_view bytes) {
  require_sent(connection_,
               PQputCopyData(connection_.handle(), bytes.begin(), static_cast<int>(bytes.size())));
}

int64_t CopyIn::finish() {
  require_sent(connection_, PQputCopyEnd(connection_.handle(), nullptr));
  const Result result = checked(connection_, PQgetResult(connection_.handle()));
  while (PGresult* rest = PQgetResult(connection_.handle())) checked(connection_, rest);
  return std::stoll(PQcmdTuples(result.get()));
}

std::vector<ResultColumn> describe(Connection& connection, const std::string& sql) {
  checked(connection, PQprepare(connection.handle(), "", sql.c_str(), 0, nullptr));
  const Result result = checked(connection, PQdescribePrepared(connection.handle(), ""));
  std::vector<ResultColumn> columns;
  for (int i = 0; i < PQnfields(result.get()); ++i) {
    columns.emplace_back(PQfname(result.get(), i), PQftype(result.get(), i),
                         PQfmod(result.get(), i));
  }
  return columns;
}

RowStream::RowStream(Connection& connection, const std::string& sql)
    : connection_(connection), chunk_(nullptr, PQclear) {
  require_sent(connection, PQsendQueryParams(connection.handle(), sql.c_str(), 0, nullptr, nullptr,
                                             nullptr, nullptr, 0));
  require_sent(connection, PQsetChunkedRowsMode(connection.handle(), kChunkRows));
}

int RowStream::next_chunk() {
  while (PGresult* result = PQgetResult(connection_.handle())) {
    chunk_.reset(checked(connection_, result).release());
    if (PQntuples(result) > 0) return PQntuples(result);
  }
  return 0;
}

std::optional<std::string_view> RowStream::value(int row, size_t column) const {
  const auto field = static_cast<int>(column);
  if (PQgetisnull(chunk_.get(), row, field) != 0) return std::nullopt;
  return std::string_view(PQgetvalue(chunk_.get(), row, field),
                          PQgetlength(chunk_.get(), row, field));
}

}  // namespace tarn::cli::db
