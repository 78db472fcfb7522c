// Ownership of libpq's results, for the files of this folder.
#pragma once

#include <libpq-fe.h>

#include <memory>

#include "db/connection.h"

namespace tarn::cli::db {

using Result = std::unique_ptr<PGresult, decltype(&PQclear)>;

// Throws Error if the statement failed.
inline Result checked(const Connection& connection, PGresult* owned) {
  Result result(owned, PQclear);
  const ExecStatusType status = PQresultStatus(owned);
  if (status == PGRES_COMMAND_OK || status == PGRES_TUPLES_OK || status == PGRES_TUPLES_CHUNK ||
      status == PGRES_COPY_IN) {
    return result;
  }
  const auto field = [&](int code) {
    const char* text = PQresultErrorField(owned, code);
    return std::string(text ? text : "");
  };
  if (field(PG_DIAG_SQLSTATE).empty()) throw Error(kConnectionFailure, connection.last_error());
  throw Error(field(PG_DIAG_SQLSTATE), field(PG_DIAG_MESSAGE_PRIMARY),
              {field(PG_DIAG_MESSAGE_DETAIL), field(PG_DIAG_MESSAGE_HINT), field(PG_DIAG_CONTEXT)});
}

}  // namespace tarn::cli::db
