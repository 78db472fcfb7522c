// Any number of rows to or from PostgreSQL, in bounded memory. All of these throw Error. One that
// is dropped before its end leaves the connection good only for closing.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "db/connection.h"

struct pg_result;

namespace tarn::cli::db {

class CopyIn {
 public:
  // `sql` is a COPY FROM STDIN.
  CopyIn(Connection& connection, const std::string& sql);

  void send(std::string_view bytes);
  // Returns the number of rows that the table took.
  [[nodiscard]] int64_t finish();

 private:
  Connection& connection_;
};

struct ResultColumn {
  std::string name;
  unsigned type;  // its OID
  int modifier;
};

// The columns that one statement would return.
[[nodiscard]] std::vector<ResultColumn> describe(Connection& connection, const std::string& sql);

class RowStream {
 public:
  static constexpr int kChunkRows = 1024;

  RowStream(Connection& connection, const std::string& sql);

  // The number of rows in the next chunk, or 0 at the end.
  [[nodiscard]] int next_chunk();
  [[nodiscard]] std::optional<std::string_view> value(int row, size_t column) const;

 private:
  Connection& connection_;
  std::unique_ptr<pg_result, void (*)(pg_result*)> chunk_;
};

}  // namespace tarn::cli::db
