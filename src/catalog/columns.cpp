#include "catalog/columns.h"

extern "C" {
#include <rewrite/rewriteHandler.h>
#include <utils/guc.h>
#include <utils/ruleutils.h>
}

#include "catalog/column_types.h"
#include "catalog/statistics.h"
#include "convert/row_encoder.h"
#include "pg/nodes.h"
#include "pg/scopes.h"

namespace tarn::catalog {
namespace {

Lookup live_columns(int64_t table_id) { return {"pga_column_live", {table_id}}; }

std::optional<std::string> default_text(Relation relation, const FormData_pg_attribute& form) {
  if (!form.atthasdef || form.attgenerated != '\0') return std::nullopt;
  return pg::call([&] {
    return deparse_expression(TupleDescGetDefault(relation->rd_att, form.attnum), NIL, false,
                              false);
  });
}

std::optional<std::string> missing_text(Relation relation, const FormData_pg_attribute& form) {
  bool is_null = true;
  const Datum value = pg::call(getmissingattr, relation->rd_att, form.attnum, &is_null);
  if (is_null) return std::nullopt;
  return pg::call([&] {
    Oid output = InvalidOid;
    bool is_varlena = false;
    getTypeOutputInfo(form.atttypid, &output, &is_varlena);
    return OidOutputFunctionCall(output, value);
  });
}

std::set<int> unique_columns(Relation relation) {
  std::set<int> columns;
  for (const Oid oid : pg::oids(pg::call(RelationGetIndexList, relation))) {
    const pg::OpenRelation index(oid, AccessShareLock);
    const FormData_pg_index& form = *index->rd_index;
    // RelationGetIndexPredicate would run the owner's functions, as whoever commits.
    if (form.indisunique && form.indisvalid && form.indnkeyatts == 1 &&
        pg::call(heap_attisnull, index->rd_indextuple, Anum_pg_index_indpred, nullptr)) {
      columns.insert(form.indkey.values[0]);
    }
  }
  return columns;
}

// What can change from one version of a column to the next, by field id.
std::map<int, Cells> describe_columns(Relation relation) {
  const std::set<int> unique = unique_columns(relation);
  const std::map<int, std::string> types = column_types(relation);
  std::map<int, Cells> described;
  for (const Attribute& attribute : attributes_of(relation->rd_att)) {
    const FormData_pg_attribute& form = *TupleDescAttr(relation->rd_att, attribute.index);
    described[form.attnum] = {{"column_name", attribute.field.name},
                              {"column_type", types.at(form.attnum)},
                              {"default_value", default_text(relation, form)},
                              {"nulls_allowed", !form.attnotnull},
                              {"is_uniq", unique.contains(form.attnum)}};
  }
  return described;
}

void add_column(SnapshotRun& run, int64_t table_id, Relation relation, int field, Cells cells) {
  const int64_t id = run.new_catalog_id();
  const auto initial = missing_text(relation, *TupleDescAttr(relation->rd_att, field - 1));
  cells.append_range(Cells{{"column_id", id},
                           {"begin_snapshot", run.snapshot()},
                           {"table_id", table_id},
                           {"column_order", field},
                           {"initial_default", initial},
                           {"field_id", field}});
  CatalogTable("pga_column").insert(cells);
  add_column_stats(table_id, id, initial.has_value());
  run.record("altered_table", table_id);
}

void mark_evolved(int64_t table_id) {
  CatalogTable tables("pga_table");
  const Row row = tables.one({"pga_table_live", {table_id}});
  if (!row.flag("was_evolution")) tables.update(row, {{"was_evolution", true}});
}

}  // namespace

ColumnIds column_ids(int64_t table_id) {
  ColumnIds ids;
  CatalogTable("pga_column").scan(live_columns(table_id), [&](const Row& row) {
    ids.emplace(row.number("field_id"), row.number("column_id"));
  });
  return ids;
}

void add_columns(SnapshotRun& run, int64_t table_id, Relation relation) {
  const pg::NeutralSettings neutral;
  for (auto& [field, cells] : describe_columns(relation)) {
    add_column(run, table_id, relation, field, std::move(cells));
  }
}

void sync_columns(SnapshotRun& run, int64_t table_id, Relation relation) {
  const pg::NeutralSettings neutral;
  const auto begin_change = [&](const char* kind, const std::string& column,
                                pg::JsonObject more = {}) {
    more.append_range(
        pg::JsonObject{{"table_name", pg::relation_name(relation)}, {"column_name", column}});
    run.begin_schema_change(kind, more, relation->rd_id);
    if (std::string_view(kind) != "alter_column") mark_evolved(table_id);
  };
  CatalogTable columns("pga_column");
  std::map<int, Cells> unmatched = describe_columns(relation);
  std::vector<std::pair<Row, Cells>> changed;
  for (const Row& row : columns.all(live_columns(table_id))) {
    if (auto now = unmatched.extract(static_cast<int>(row.number("field_id")))) {
      if (!row.has(now.mapped())) changed.emplace_back(row, std::move(now.mapped()));
      continue;
    }
    begin_change("delete_column", row.text("column_name"));
    columns.update(row, {{"end_snapshot", run.snapshot()}});
    run.record("altered_table", table_id);
  }

  // All old names go first, since columns can swap theirs.
  int64_t snapshot = run.snapshot();
  for (const auto& [row, cells] : changed) columns.update(row, {{"end_snapshot", snapshot++}});
  for (auto& [row, cells] : changed) {
    const char* kind = "alter_column";
    pg::JsonObject arguments;
    if (!row.has({cells[0]})) {
      kind = "rename_column";
      arguments.emplace_back("new_column_name", std::get<std::string>(cells[0].value));
    }
    if (!row.has({cells[1]})) {
      kind = "change_column_type";
      arguments.emplace_back("new_data_type", std::get<std::string>(cells[1].value));
    }
    if (row.text("column_type") == "float32" && !row.has({cells[1]})) {
      forget_column_bounds(row.number("column_id"));
    }
    begin_change(kind, row.text("column_name"), arguments);
    cells.emplace_back("begin_snapshot", run.snapshot());
    columns.insert_changed(row, cells);
    run.record("altered_table", table_id);
  }

  for (auto& [field, cells] : unmatched) {
    begin_change("add_column", std::get<std::string>(cells[0].value),
                 {{"data_type", std::get<std::string>(cells[1].value)}});
    add_column(run, table_id, relation, field, std::move(cells));
  }
}

void end_columns(SnapshotRun& run, int64_t table_id) {
  CatalogTable columns("pga_column");
  for (const Row& row : columns.all(live_columns(table_id))) {
    columns.update(row, {{"end_snapshot", run.snapshot()}});
  }
}

}  // namespace tarn::catalog
