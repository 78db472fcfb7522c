// Finding a request's table, and answering with its entity.
#pragma once

#include <string>
#include <vector>

#include "db/connection.h"
#include "serve/http.h"

namespace tarn::cli::serve {

// A live table that the caller can see.
struct Table {
  std::string id;
  std::string oid;  // for a parameter of type regclass
};

// The same for a table that is missing and one that is invisible.
[[nodiscard]] HttpError table_not_found(const std::string& id_or_name);

// The route's {id}. Throws a 400 unless it is a UUID.
[[nodiscard]] std::string id_argument(const Request& request);

// The table of the route's {id}. Throws a 404 if it is missing, deleted or invisible.
[[nodiscard]] Table live_table(const Request& request, db::Connection& db);

// The real names of a table's columns, one in each row, in the order of `ordinalPosition`.
[[nodiscard]] std::vector<db::Row> column_names(db::Connection& db, const Table& table);

// What an entity's id is appended to, to make its `href`.
[[nodiscard]] std::string href_prefix(const Request& request);

// The entity's JSON with its `href` and the optional fields of a comma list, deleted or not.
[[nodiscard]] db::Value find_entity(const Request& request, db::Connection& db,
                                    const std::string& id, const std::string& fields);

}  // namespace tarn::cli::serve
