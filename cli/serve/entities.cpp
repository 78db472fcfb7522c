#include "serve/entities.h"

#include <cctype>

namespace tarn::cli::serve {
namespace {

bool is_uuid(std::string text) {
  for (char& c : text) c = std::isxdigit(static_cast<unsigned char>(c)) ? '0' : c;
  return text == "00000000-0000-0000-0000-000000000000";
}

}  // namespace

HttpError table_not_found(const std::string& id_or_name) {
  return {404, "table instance for " + id_or_name + " not found"};
}

std::string id_argument(const Request& request) {
  const std::string& id = request.arguments.at("id");
  if (!is_uuid(id)) throw HttpError(400, "a table's id is a UUID, and " + id + " is not");
  return id;
}

Table live_table(const Request& request, db::Connection& db) {
  const std::string id = id_argument(request);
  const db::Value oid = db.value("SELECT openmetadata.relation_of($1)::oid", {id});
  if (!oid) throw table_not_found(id);
  return {id, *oid};
}

std::vector<db::Row> column_names(db::Connection& db, const Table& table) {
  return db.rows(R"(SELECT attname FROM pg_attribute
                    WHERE attrelid = $1 AND attnum > 0 AND NOT attisdropped ORDER BY attnum)",
                 {table.oid});
}

std::string href_prefix(const Request& request) { return request.origin() + "/api/v1/tables/"; }

db::Value find_entity(const Request& request, db::Connection& db, const std::string& id,
                      const std::string& fields) {
  return db.value(R"(SELECT openmetadata.entity($1, string_to_array($2, ','))
                            || jsonb_build_object('href', $3::text || $1::uuid))",
                  {id, fields, href_prefix(request)});
}

}  // namespace tarn::cli::serve
