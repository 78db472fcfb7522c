#include <algorithm>
#include <array>

#include "base/text.h"
#include "common/encoding.h"
#include "serve/entities.h"
#include "serve/table_routes.h"

namespace tarn::cli::serve {
namespace {

constexpr auto kFields = std::to_array<std::string_view>(
    {"tableConstraints", "usageSummary", "owner", "tags", "followers", "joins", "sampleData",
     "viewDefinition", "tableProfile", "location", "tableQueries", "dataModel", "tests"});

// Checked here, since an empty page asks for no entity that would check them.
std::string fields_of(const Request& request) {
  std::string list = request.parameter("fields").value_or("");
  std::erase(list, ' ');
  if (list.empty()) return list;
  for (const std::string& field : split(list, ',')) {
    if (!std::ranges::contains(kFields, field)) throw HttpError(400, "Invalid field name " + field);
  }
  return list;
}

// The value that `deleted` must have, or NULL for either.
db::Value wanted_deleted(const Request& request) {
  const std::string include = request.parameter("include").value_or("non-deleted");
  if (include == "non-deleted") return "false";
  if (include == "deleted") return "true";
  if (include == "all") return std::nullopt;
  throw HttpError(400, "include must be non-deleted, deleted or all");
}

// A key is the FQN's bytes, a zero byte and the id, since deleted entities can share a name. In
// hex it is the cursor.
constexpr const char* kPage = R"(
  WITH listed AS MATERIALIZED (
    SELECT id, convert_to(fqn, 'UTF8') || decode('00', 'hex') || uuid_send(id) AS key
    FROM openmetadata.tables(include_deleted => $1::boolean IS NOT false)
    WHERE ($1 IS NULL OR (tbl IS NULL) = $1)
      AND ($2::text IS NULL OR regexp_replace(fqn, '[.][^.]*$', '') = $2)
  ), page AS MATERIALIZED (
    (SELECT * FROM listed WHERE $4::text IS NULL AND key > decode(coalesce($3, ''), 'hex')
     ORDER BY key LIMIT $5)
    UNION ALL
    (SELECT * FROM listed WHERE key < decode($4, 'hex') ORDER BY key DESC LIMIT $5)
  ), entities AS MATERIALIZED (
    SELECT key, openmetadata.entity(id, string_to_array($6, ','))
                || jsonb_build_object('href', $7::text || id) AS entity
    FROM page
  )
  SELECT json_build_object(
    'data', (SELECT coalesce(json_agg(entity ORDER BY key), '[]')
             FROM entities WHERE entity IS NOT NULL),
    'paging', json_strip_nulls(json_build_object(
      'total', (SELECT count(*) FROM listed),
      'before', (SELECT encode(min(key), 'hex') FROM page
                 HAVING min(key) > (SELECT min(key) FROM listed)),
      'after', (SELECT encode(max(key), 'hex') FROM page
                HAVING max(key) < (SELECT max(key) FROM listed))))))";

// An empty parameter counts as none.
db::Value filter(const Request& request, const std::string& name) {
  return request.parameter(name) == "" ? std::nullopt : request.parameter(name);
}

db::Value cursor(const Request& request, const std::string& name) {
  db::Value text = filter(request, name);
  if (text && (text->size() % 2 || text->find_first_not_of("0123456789abcdef") < text->size())) {
    throw HttpError(400, name + " must be a cursor from an earlier page");
  }
  return text;
}

Response list_tables(const Request& request, db::Connection& db) {
  const db::Value after = cursor(request, "after");
  const db::Value before = cursor(request, "before");
  if (after && before) throw HttpError(400, "give either before or after, not both");
  const int limit = request.int_parameter("limit", 10, 1, 1'000'000);
  return {*db.value(kPage, {wanted_deleted(request), filter(request, "database"), after, before,
                            std::to_string(limit), fields_of(request), href_prefix(request)})};
}

Response included_entity(const Request& request, db::Connection& db, const db::Value& id,
                         const std::string& asked_for) {
  const std::string fields = fields_of(request);
  const bool included =
      db.value("SELECT coalesce((openmetadata.relation_of($1) IS NULL) = $2, true)",
               {id, wanted_deleted(request)}) == "t";
  const db::Value entity = id && included ? find_entity(request, db, *id, fields) : std::nullopt;
  if (!entity) throw table_not_found(asked_for);
  return {*entity};
}

Response get_by_id(const Request& request, db::Connection& db) {
  const std::string id = id_argument(request);
  return included_entity(request, db, id, id);
}

Response get_by_name(const Request& request, db::Connection& db) {
  const std::string& fqn = request.arguments.at("fqn");
  // entity_id prefers a live entity, which would hide a deleted one of the same name.
  const char* look_up = wanted_deleted(request) == "true"
                            ? R"(SELECT id FROM openmetadata.tables(include_deleted => true)
                                 WHERE fqn = $1 AND tbl IS NULL
                                 ORDER BY openmetadata.entity(id, '{}')->'updatedAt' DESC)"
                            : "SELECT openmetadata.entity_id($1)";
  return included_entity(request, db, db.value(look_up, {fqn}), fqn);
}

Response list_versions(const Request& request, db::Connection& db) {
  const std::string id = id_argument(request);
  const db::Value history = db.value(
      R"(SELECT json_build_object('entityType', 'table',
                                  'versions', json_agg(entity::text ORDER BY position))
         FROM openmetadata.entity_versions($1) WITH ORDINALITY AS v (entity, position)
         HAVING count(*) > 0)",
      {id});
  if (!history) throw table_not_found(id);
  return {*history};
}

Response get_version(const Request& request, db::Connection& db) {
  const std::string id = id_argument(request);
  const std::string& version = request.arguments.at("version");
  const db::Value entity = db.value(
      R"(SELECT entity || jsonb_build_object('href', $3::text || $1::uuid)
         FROM openmetadata.entity_versions($1) AS v (entity)
         WHERE (entity->'version')::numeric = $2)",
      {id, version, href_prefix(request)});
  if (!entity) throw table_not_found(id + " and version " + version);
  return {*entity};
}

Response get_lineage(const Request& request, db::Connection& db) {
  const int upstream = request.int_parameter("upstreamDepth", 1, 0, 3);
  const int downstream = request.int_parameter("downstreamDepth", 1, 0, 3);
  return {
      db.value("SELECT openmetadata.lineage($1, $2, $3)",
               {live_table(request, db).oid, std::to_string(upstream), std::to_string(downstream)})
          .value()};
}

}  // namespace

std::vector<Route> read_routes() {
  const QueryParameter fields{"fields", "A comma list of: " + join(kFields, ", ")};
  const QueryParameter include{
      "include", "Whether dropped tables count",
      R"({"enum": ["non-deleted", "deleted", "all"], "default": "non-deleted"})"};
  const std::string depth = R"({"type": "integer", "minimum": 0, "maximum": 3, "default": 1})";
  return {
      {"GET",
       "/api/v1/tables",
       "List tables, in byte order of their fully qualified names",
       list_tables,
       {fields,
        include,
        {"database", "Only those of this schema, such as tarn.public"},
        {"limit", "The size of a page",
         R"({"type": "integer", "minimum": 1, "maximum": 1000000, "default": 10})"},
        {"after", "A page's paging.after, for the next one"},
        {"before", "A page's paging.before, for the previous one"}}},
      {"GET", "/api/v1/tables/name/{fqn}", "Get a table by name", get_by_name, {fields, include}},
      {"GET", "/api/v1/tables/{id}", "Get a table", get_by_id, {fields, include}},
      {"GET", "/api/v1/tables/{id}/versions", "List a table's versions", list_versions},
      {"GET", "/api/v1/tables/{id}/versions/{version}", "Get one version", get_version},
      {"GET",
       "/api/v1/lineage/table/{id}",
       "Get a table's lineage",
       get_lineage,
       {{"upstreamDepth", "Steps towards its sources", depth},
        {"downstreamDepth", "Steps towards what is made of it", depth}}},
  };
}

}  // namespace tarn::cli::serve
