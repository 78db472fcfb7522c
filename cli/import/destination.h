// The table that is imported into, and all the SQL about it.
#pragma once

#include "db/connection.h"
#include "db/table_name.h"
#include "import/plan/plan.h"

namespace tarn::cli::importing {

struct Destination {
  db::TableName name;
  std::optional<std::vector<TableColumn>> columns;  // if it exists
  bool can_be_locked = false;
  std::string partition_column;
};

// Throws Fatal if it does not exist and the database lacks the extension.
[[nodiscard]] Destination find_destination(db::Connection& connection, const db::TableName& name);

// Puts the server's spelling of each type in place of the user's, which is then safe in a
// statement, and sets the session's time zone.
void consult_server(db::Connection& connection, PlanOptions& options);

// The statements that go before and after the rows, for a table that is new.
struct Creation {
  std::string before;
  std::string after;  // may be empty
  std::string chunk_interval;
};
[[nodiscard]] Creation creation_of(const db::TableName& name, const Plan& plan,
                                   const std::string& chunk_interval);

[[nodiscard]] std::string copy_statement(const db::TableName& name, const Plan& plan, size_t file);

}  // namespace tarn::cli::importing
