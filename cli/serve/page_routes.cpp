// web/src/api/extras.ts has the shapes of the answers.

#include <limits>

#include "serve/entities.h"
#include "serve/page.h"

namespace tarn::cli::serve {
namespace {

constexpr char kRelations[] = {
#embed "page/relations.sql" suffix(, 0)
};
constexpr char kSearch[] = {
#embed "page/search.sql" suffix(, 0)
};
constexpr char kFacts[] = {
#embed "page/facts.sql" suffix(, 0)
};
constexpr char kSample[] = {
#embed "page/sample.sql" suffix(, 0)
};
constexpr char kLake[] = {
#embed "page/lake.sql" suffix(, 0)
};
constexpr char kChronotable[] = {
#embed "page/chronotable.sql" suffix(, 0)
};

constexpr int kHitsPerPage = 25;

Response caller(const Request&, db::Connection& db) {
  return {*db.value(R"(
    SELECT json_build_object(
      'id', openmetadata.role_id(oid), 'name', rolname, 'database', current_database())
    FROM pg_roles WHERE rolname = current_user)")};
}

Response search(const Request& request, db::Connection& db) {
  const int offset = request.int_parameter("offset", 0, 0, std::numeric_limits<int>::max());
  return {*db.value(std::string(kRelations) + kSearch,
                    {request.parameter("q").value_or(""), request.parameter("schema").value_or(""),
                     std::to_string(offset), std::to_string(kHitsPerPage)})};
}

// The registries that these queries read are open to all, so the table must be visible first. The
// query gets its OID, and gives no row if it is of the wrong kind.
Route table_route(const char* method, const std::string& suffix, const char* summary,
                  const std::string& sql) {
  return {method, "/api/tarn/tables/{id}" + suffix, summary,
          [sql](const Request& request, db::Connection& db) {
            const db::Value answer = db.value(sql, {live_table(request, db).oid});
            if (!answer) throw HttpError(400, "this route is for another kind of table");
            return Response{*answer};
          }};
}

}  // namespace

std::vector<Route> page_routes() {
  const std::string relations = kRelations;
  return {
      {"GET", "/api/tarn/caller", "The role that is logged in", caller},
      {"GET",
       "/api/tarn/search",
       "A page of the tables that match, best first",
       search,
       {{"q", "Words that must all occur; none lists every table"},
        {"schema", "Only tables of this schema, spelled as in an FQN"},
        {"offset", "How many to skip", R"({"type": "integer", "minimum": 0})"}}},
      table_route("GET", "", "A table's kind, and the caller's rights on it", relations + kFacts),
      table_route("GET", "/sample", "Sample rows, with each value as text", kSample),
      table_route("GET", "/lake", "A lake table's newest files and snapshots", kLake),
      table_route("GET", "/chronotable", "A chronotable's chunks, rollups and policies",
                  relations + kChronotable),
      table_route("POST", "/profile", "Profiles a table",
                  "SELECT openmetadata.profile($1::oid::regclass)"),
      table_route("POST", "/tests", "Runs a table's tests",
                  "SELECT coalesce(json_agg(t), '[]') "
                  "FROM openmetadata.run_tests($1::oid::regclass) t"),
  };
}

}  // namespace tarn::cli::serve
