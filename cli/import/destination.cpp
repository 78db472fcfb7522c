#include "import/destination.h"

#include "base/format.h"
#include "base/text.h"
#include "db/extension.h"
#include "output/messages.h"

namespace tarn::cli::importing {
namespace {

// These run under the user's search_path, where another role's function or operator wins over a
// built-in one that needs a cast. So each argument has just the type that pg_catalog's takes.
constexpr const char* kRelation = R"(
  SELECT n.nspname, c.relkind IN ('r', 'p'),
         (SELECT attname FROM pg_partitioned_table p JOIN pg_attribute a
            ON a.attrelid = p.partrelid AND a.attnum = p.partattrs[0] WHERE p.partrelid = c.oid)
  FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
  WHERE c.oid = to_regclass($1)::oid)";

// A domain is read as its base type; the server checks the rest.
constexpr const char* kColumns = R"(
  SELECT attname, attnotnull, attgenerated <> '',
         (WITH RECURSIVE chain (type, modifier, depth) AS (
            SELECT atttypid, atttypmod, 0
            UNION ALL
            SELECT typbasetype, typtypmod, depth + 1 FROM chain JOIN pg_type ON oid = type
            WHERE typtype = 'd')
          SELECT format_type(type, modifier) FROM chain ORDER BY depth DESC LIMIT 1)
  FROM pg_attribute WHERE attrelid = to_regclass($1)::oid AND attnum > 0 AND NOT attisdropped
  ORDER BY attnum)";

// Each chunk takes locks, and too many would not fit one transaction.
std::string usual_chunk_interval(size_t years) {
  return years <= 3 ? "7 days" : years <= 12 ? "1 month" : years <= 100 ? "1 year" : "10 years";
}

}  // namespace

Destination find_destination(db::Connection& connection, const db::TableName& name) {
  Destination found{name};
  const std::vector<db::Row> relations = connection.rows(kRelation, {name.sql()});
  if (relations.empty()) {
    if (!db::has_extension(connection)) {
      throw Fatal(Exit::kNoDatabase,
                  "the database has no lake tables; run CREATE EXTENSION tarn in it");
    }
    if (name.schema.empty())
      found.name.schema = connection.value("SELECT current_schema()").value_or("");
    return found;
  }
  found.name.schema = *relations[0][0];
  found.can_be_locked = relations[0][1] == "t";
  found.partition_column = relations[0][2].value_or("");
  found.columns.emplace();
  for (const db::Row& row : connection.rows(kColumns, {found.name.sql()})) {
    found.columns->emplace_back(*row[0], ColumnType::named(*row[3]), row[1] == "t", row[2] == "t");
  }
  return found;
}

void consult_server(db::Connection& connection, PlanOptions& options) {
  const auto ask = [&](std::string_view flag, const char* sql, const std::string& given) {
    std::string reason = fmt("there is no such thing as \"{}\"", given);
    try {
      if (db::Value answer = connection.value(sql, {given})) return std::move(*answer);
    } catch (const db::Error& error) {
      if (!connection.is_open()) throw;
      reason = error.what();
    }
    misuse(fmt("{}: {}", flag, reason));
  };
  for (auto& [column, type] : options.types) {
    type = ColumnType::named(
        ask("--type", "SELECT format_type(to_regtype($1)::oid, to_regtypemod($1))", type.sql));
  }
  // PostgreSQL would also take +02:00 and UTC+2, and mean two hours west.
  options.zone = options.has_given_zone
                     ? ask("--timezone",
                           "SELECT set_config('TimeZone', name, false) FROM pg_timezone_names "
                           "WHERE lower(name) = lower($1)",
                           options.zone)
                     : *connection.value("SHOW TimeZone");
}

Creation creation_of(const db::TableName& name, const Plan& plan,
                     const std::string& chunk_interval) {
  const auto definition = [](const Plan::Column& column) {
    return fmt("  {} {}{}", db::quote_name(column.name), column.type.sql,
               column.is_required ? " NOT NULL" : "");
  };
  // The conversion sees which chunks the rows need, and makes them as heap tables.
  Creation creation{fmt("CREATE TABLE {} (\n{}\n) USING {};", name.sql(),
                        join(plan.columns, ",\n", definition), plan.time_column ? "heap" : "lake")};
  if (!plan.time_column) return creation;
  creation.chunk_interval =
      chunk_interval.empty() ? usual_chunk_interval(plan.years) : chunk_interval;
  creation.after = fmt(
      "SELECT lakets.create_chronotable({}, {}, {}, {});", db::quote_text(name.table),
      db::quote_text(plan.columns[*plan.time_column].name), db::quote_text(creation.chunk_interval),
      db::quote_text(name.schema.empty() ? "public" : name.schema));
  return creation;
}

std::string copy_statement(const db::TableName& name, const Plan& plan, size_t file) {
  const auto column = [&](const Mapping& mapping) {
    return db::quote_name(plan.columns[mapping.column].name);
  };
  return fmt("COPY {} ({}) FROM STDIN (FORMAT {})", name.sql(),
             join(plan.files[file], ", ", column),
             plan.format == CopyFormat::Binary ? "binary" : "text");
}

}  // namespace tarn::cli::importing
