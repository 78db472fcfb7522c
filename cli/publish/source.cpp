#include "publish/source.h"

#include "common/command.h"
#include "db/extension.h"

namespace tarn::cli::publish {
namespace {

constexpr const char* kTable = R"(
  WITH found AS MATERIALIZED (
    SELECT openmetadata.entity($1, '{owner, tags, tableConstraints, viewDefinition, location,
                                     tableProfile, dataModel}', '1.x') AS e
  )
  SELECT e || jsonb_build_object('columns', c.columns),
         CASE WHEN e ? 'profile' THEN
           jsonb_build_object('tableProfile', e->'profile', 'columnProfile', c.profiles)
         END
  FROM found, LATERAL (
    SELECT coalesce(jsonb_agg(c - 'profile' - 'fullyQualifiedName' ORDER BY n), '[]') AS columns,
           coalesce(jsonb_agg(c->'profile' ORDER BY n) FILTER (WHERE c ? 'profile'), '[]')
             AS profiles
    FROM jsonb_array_elements(e->'columns') WITH ORDINALITY AS listed (c, n)
  ) AS c
  WHERE e->'deleted' = 'false')";

// Other owners' tables are invisible to the API, so their names are escaped here as 1.x does.
constexpr const char* kVacatedName = R"(
  SELECT e->>'fullyQualifiedName'
  FROM openmetadata.entity($1, '{}', '1.x') AS e
  WHERE NOT EXISTS (
    SELECT FROM pg_class AS c JOIN pg_namespace AS n ON n.oid = c.relnamespace
    WHERE c.relkind IN ('r', 'p', 'f', 'v', 'm') AND NOT c.relispartition
      AND regexp_replace(
            replace(replace(replace(n.nspname || '.' || c.relname, '"', '__reserved__quote__'),
                            '::', '__reserved__colon__'), '>', '__reserved__arrow__'),
            '\r\n|[\r\n]', ' ', 'g') = concat(e#>>'{databaseSchema,name}', '.', e->>'name')))";

}  // namespace

Source::Source(db::Connection connection) : db_(std::move(connection)) {
  db_.execute(R"(SET search_path = pg_catalog, pg_temp; SET DateStyle = ISO;
                 SET standard_conforming_strings = on; SET default_transaction_read_only = on)");
  if (!db::has_extension(db_)) {
    throw Fatal(Exit::kNoDatabase, "the database has no catalog; run CREATE EXTENSION tarn in it");
  }
}

Json Source::connection_config() const {
  return {{"type", "Postgres"},
          {"username", db_.user()},
          {"hostPort", db_.host_and_port()},
          {"database", db_.database()}};
}

std::vector<Listed> Source::list() {
  std::vector<Listed> listed;
  for (const db::Row& row : db_.rows(R"(SELECT id, coalesce(tbl::text, fqn), tbl IS NULL
                                        FROM openmetadata.tables(include_deleted => true)
                                        ORDER BY fqn COLLATE "C")")) {
    listed.push_back({*row[0], *row[1], row[2] == "t"});
  }
  return listed;
}

std::optional<SourceTable> Source::table(const std::string& id) {
  const std::vector<db::Row> rows = db_.rows(kTable, {id});
  if (rows.empty()) return std::nullopt;
  return SourceTable{Json::parse(*rows[0][0]), rows[0][1]};
}

db::Value Source::samples(const std::string& id) {
  return db_.value("SELECT openmetadata.entity($1, '{sampleData}', '1.x')->'sampleData'", {id});
}

std::vector<DailyUsage> Source::usage(const std::string& id) {
  std::vector<DailyUsage> days;
  for (const db::Row& row : db_.rows(R"(SELECT day, count, nullif(joins, '[]')
                                        FROM openmetadata.daily_usage(openmetadata.relation_of($1))
                                        ORDER BY day)",
                                     {id})) {
    days.push_back({*row[0], std::stoll(*row[1]), row[2]});
  }
  return days;
}

std::vector<std::string> Source::upstream(const std::string& id) {
  std::vector<std::string> ids;
  for (const db::Row& row : db_.rows(
           R"(SELECT edge->>'fromEntity'
              FROM openmetadata.lineage(openmetadata.relation_of($1), 1, 0) AS lineage,
                   jsonb_array_elements(lineage->'upstreamEdges') AS edge)",
           {id})) {
    ids.push_back(*row[0]);
  }
  return ids;
}

db::Value Source::vacated_name(const std::string& id) { return db_.value(kVacatedName, {id}); }

}  // namespace tarn::cli::publish
