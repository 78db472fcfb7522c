#include "metastore/node_columns.h"

#include "metastore/call.h"
#include "metastore/ddl.h"
#include "node/wire.h"
#include "pg/relation.h"

namespace tarn::metastore {
namespace {

std::string column_sql(const node::ColumnDescription& column) {
  if (column.type >= FirstGenbkiObjectId) node::fail_malformed();
  const std::string type = type_sql({.type = column.type, .typmod = column.typmod});
  const auto literal = [](const std::string& text) {
    return std::string(pg::call(quote_literal_cstr, text.c_str()));
  };
  std::string sql = fmt("{} {}", pg::identifier(column.name), type);
  if (!column.collation.empty()) sql += " COLLATE " + join(column.collation, ".", pg::identifier);
  if (column.is_not_null) sql += " NOT NULL";
  if (column.constant_default) sql += " DEFAULT " + literal(*column.constant_default);
  if (column.has_computed_default)
    sql += fmt(" DEFAULT metastore.node_default(NULL::{}, {})", type, literal(column.name));
  if (const auto mark = catalog::find_column_type(column.mark))
    sql += ' ' + mark_sql(column.name, *mark);
  return sql;
}

void node_default(const Call& call) {
  throw Error(sqlstate::kFeatureNotSupported,
              fmt("a compute node cannot compute the default of column \"{}\"", call.text(1)), {},
              "Give the column a value in the query.");
}

}  // namespace

std::string columns_sql(const node::ColumnDescriptions& columns) {
  node::ColumnDescriptions live = columns;
  std::erase_if(live, std::mem_fn(&node::ColumnDescription::is_dropped));
  return join(live, ", ", column_sql);
}

void complete_columns(Oid table, const node::ColumnDescriptions& columns) {
  const node::ColumnDescriptions present =
      node::describe_columns(pg::OpenRelation(table, AccessExclusiveLock).get());
  std::vector<std::string> additions;
  std::vector<std::string> drops;
  for (size_t i = 0; i < columns.size(); ++i) {
    const bool is_new = i >= present.size();
    if (!columns[i].is_dropped()) {
      if (is_new) additions.push_back("ADD " + column_sql(columns[i]));
    } else if (is_new) {
      const std::string filler = pg::identifier(fmt("........tarn.dropped.{}........", i));
      additions.push_back(fmt("ADD {} boolean", filler));
      drops.push_back("DROP " + filler);
    } else if (!present[i].is_dropped()) {
      drops.push_back("DROP " + pg::identifier(present[i].name));
    }
  }
  for (const auto& commands : {additions, drops}) {
    if (commands.empty()) continue;
    execute_as_superuser(fmt("SET LOCAL array_nulls = on; ALTER TABLE {} {}",
                             pg::qualified_name(table), join(commands, ", ")));
  }
}

TARN_SQL_FUNCTION(node_default)

}  // namespace tarn::metastore
