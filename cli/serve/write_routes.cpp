#include <algorithm>

#include "common/json.h"
#include "serve/entities.h"
#include "serve/table_patch.h"
#include "serve/table_routes.h"

namespace tarn::cli::serve {
namespace {

Json body_of(const Request& request) {
  auto body = parse_json(request.body);
  if (!body) throw HttpError(400, "the body is not JSON, or nests too deeply");
  return *std::move(body);
}

Response written(const Request& request, db::Connection& db, const Table& table,
                 const std::string& fields) {
  const db::Value entity = find_entity(request, db, table.id, fields);
  if (!entity) return {.status = 204};  // the caller gave the table away, and sees it no more
  return {*entity};
}

Response patch(const Request& request, db::Connection& db) {
  const Table table = live_table(request, db);
  patch_table(request, db, table, body_of(request));
  return written(request, db, table, kPatchedFields);
}

Response set_following(const Request& request, db::Connection& db, const std::string& function,
                       const std::string& user_id) {
  const Table table = live_table(request, db);
  const db::Value is_caller =
      db.value("SELECT openmetadata.role_id(oid) = $1 FROM pg_roles WHERE rolname = current_user",
               {user_id});
  if (is_caller != "t") throw HttpError(403, "only you can make yourself follow or stop following");
  db.value("SELECT openmetadata." + function + "($1)", {table.oid});
  return written(request, db, table, "followers");
}

Response add_follower(const Request& request, db::Connection& db) {
  const Json user_id = body_of(request);
  if (!user_id.is_string()) throw HttpError(400, "the body must be your id, as a JSON string");
  return set_following(request, db, "follow", user_id.get<std::string>());
}

Response remove_follower(const Request& request, db::Connection& db) {
  return set_following(request, db, "unfollow", request.arguments.at("userId"));
}

// The real name of the column that the entity calls `name`. An unescaped name wins a collision.
db::Value real_column(db::Connection& db, const Table& table, const std::string& name) {
  const std::vector<db::Row> names = column_names(db, table);
  if (std::ranges::contains(names, db::Row{name})) return name;
  const db::Value position = db.value(
      R"(SELECT c->>'ordinalPosition'
         FROM jsonb_array_elements(openmetadata.entity($1, '{}')->'columns') AS c
         WHERE c->>'name' = $2)",
      {table.id, name});
  if (!position) throw HttpError(400, "Invalid column name " + name);
  return names.at(std::stoul(*position) - 1)[0];
}

// `kind` is "table" or "column".
Response add_test(const Request& request, db::Connection& db, const std::string& kind) {
  const Table table = live_table(request, db);
  const Json body = body_of(request);
  const std::string type = text_member(member(body, "testCase"), kind + "TestType");
  if (type.empty()) throw HttpError(400, "the body must have testCase." + kind + "TestType");
  for (const auto& [name, value] : body.items()) {
    // The schema allows the last four, but Tarn keeps only the results that it has found itself.
    const auto others = {"description", "executionFrequency", "owner",
                         "result",      "updatedAt",          "updatedBy"};
    if (name != "testCase" && name != kind + "Name" && !std::ranges::contains(others, name)) {
      throw HttpError(400, "Invalid field name " + name);
    }
  }
  db::Value column;
  if (kind == "column") {
    const std::string name = text_member(body, "columnName");
    if (name.empty()) throw HttpError(400, "the body must have columnName");
    column = real_column(db, table, name);
  }
  db.value(
      "SELECT openmetadata.add_test($1, $2, coalesce($3::jsonb #> '{testCase,config}', '{}'), $4)",
      {table.oid, type, request.body, column});
  db.value(R"(SELECT openmetadata.describe_test($1, $2, $3::jsonb->>'description',
                                                $3->>'executionFrequency', $4))",
           {table.oid, type, request.body, column});
  return written(request, db, table, "tests");
}

Response remove_test(const Request& request, db::Connection& db) {
  const Table table = live_table(request, db);
  const db::Value column = request.arguments.contains("column")
                               ? real_column(db, table, request.arguments.at("column"))
                               : std::nullopt;
  db.value("SELECT openmetadata.remove_test($1, $2, $3)",
           {table.oid, request.arguments.at("type"), column});
  return written(request, db, table, "tests");
}

}  // namespace

std::vector<Route> write_routes() {
  const std::string table = "/api/v1/tables/{id}";
  return {
      {.method = "PATCH",
       .path = table,
       .summary = "Change descriptions, display names, tags or the owner",
       .handler = patch,
       .body = {"application/json-patch+json", "An RFC 6902 patch", R"({"type": "array"})"}},
      {.method = "PUT",
       .path = table + "/followers",
       .summary = "Follow a table",
       .handler = add_follower,
       .body = {kJson, "The caller's own id", R"({"type": "string", "format": "uuid"})"}},
      {"DELETE", table + "/followers/{userId}", "Stop following a table", remove_follower},
      {.method = "PUT",
       .path = table + "/tableTest",
       .summary = "Add or replace a test of the table",
       .handler = std::bind_back(add_test, "table"),
       .body = {kJson, "A createTableTest"}},
      {.method = "PUT",
       .path = table + "/columnTest",
       .summary = "Add or replace a test of a column",
       .handler = std::bind_back(add_test, "column"),
       .body = {kJson, "A createColumnTest"}},
      {"DELETE", table + "/tableTest/{type}", "Remove a test of the table", remove_test},
      {"DELETE", table + "/columnTest/{column}/{type}", "Remove a test of a column", remove_test},
  };
}

}  // namespace tarn::cli::serve
