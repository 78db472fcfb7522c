#include "node/description.h"

extern "C" {
#include <catalog/pg_collation.h>
#include <catalog/pg_inherits.h>
#include <rewrite/rewriteHandler.h>
#include <utils/typcache.h>
}

#include "catalog/column_types.h"
#include "catalog/labels.h"
#include "pg/nodes.h"
#include "pg/relation.h"
#include "pg/scopes.h"
#include "table/new_files.h"

namespace tarn::node {
namespace {

using Form = FormData_pg_attribute;

auto live_columns(Relation relation) {
  return std::views::iota(0, relation->rd_att->natts) |
         std::views::transform(
             [=](int i) -> const Form& { return *TupleDescAttr(relation->rd_att, i); }) |
         std::views::filter([](const Form& form) { return !form.attisdropped; });
}

std::vector<std::string> collation_name(Oid collation) {
  const auto form = pg::call([&] {
    HeapTuple tuple = SearchSysCacheCopy1(COLLOID, ObjectIdGetDatum(collation));
    if (tuple == nullptr) elog(ERROR, "collation %u has vanished", collation);
    return static_cast<Form_pg_collation>(GETSTRUCT(tuple));
  });
  return {pg::call(get_namespace_name, form->collnamespace), NameStr(form->collname)};
}

std::string missing_text(TupleDesc descriptor, const Form& form, Oid base_type) {
  const pg::NeutralSettings neutral;
  return pg::call([&] {
    bool is_null = false;
    Datum value = getmissingattr(descriptor, form.attnum, &is_null);
    ArrayType* array =
        construct_array(&value, 1, base_type, form.attlen, form.attbyval, form.attalign);
    return OidOutputFunctionCall(F_ARRAY_OUT, PointerGetDatum(array));
  });
}

void describe_default(Relation relation, int number, ColumnDescription& column) {
  const Node* value = pg::call(
      [&] { return eval_const_expressions(nullptr, build_column_default(relation, number)); });
  column.has_computed_default = value != nullptr && !IsA(value, Const);
  if (value == nullptr || column.has_computed_default || pg::as<Const>(value)->constisnull) return;
  column.constant_default = text_of(pg::as<Const>(value)->constvalue, column.type);
}

// By attribute number.
std::map<int, std::string> marks_of(Relation relation) {
  std::map<int, std::string> types = catalog::column_types(relation);
  std::erase_if(types, [](const auto& each) {
    const auto type = catalog::find_column_type(each.second);
    return !type || !type->is_marked;
  });
  return types;
}

// The values of all others hold OIDs, or need code that a node may lack.
bool is_portable(Oid type) {
  if (type >= FirstGenbkiObjectId) return false;
  const Oid element = pg::call(get_element_type, type);
  constexpr std::array<Oid, 12> kNamesOfObjects{REGCLASSOID,      REGCOLLATIONOID, REGCONFIGOID,
                                                REGDICTIONARYOID, REGNAMESPACEOID, REGOPEROID,
                                                REGOPERATOROID,   REGPROCOID,      REGPROCEDUREOID,
                                                REGROLEOID,       REGTYPEOID,      ACLITEMOID};
  return !std::ranges::contains(kNamesOfObjects, element != InvalidOid ? element : type);
}

[[noreturn]] void fail_unusable(const char* verb, Relation table, const std::string& reason,
                                const char* hint = "Do that on the catalog server.") {
  throw Error(sqlstate::kFeatureNotSupported,
              fmt("a compute node cannot {} table \"{}\"", verb, pg::relation_name(table)), reason,
              hint);
}

void require_usable(const char* verb, Relation table) {
  if (catalog::placement_of(table->rd_id).storage == catalog::kDefaultStorage) {
    fail_unusable(verb, table, "It is on the default storage, which only its own server reaches.",
                  "Copy it into a table on a shared storage.");
  }
  if (table->rd_rel->relrowsecurity) fail_unusable(verb, table, "It has row-level security.");
  require_portable_types(table);
}

const char* obstacle_to_loading(Relation table) {
  const TupleConstr* constraints = table->rd_att->constr;
  const auto has_any = [&](const auto& test) {
    return std::ranges::any_of(live_columns(table), test);
  };
  if (pg::call(RelationGetIndexList, table) != NIL) return "It has indexes.";
  if (table->trigdesc != nullptr) return "It has triggers or foreign keys.";
  if (table->rd_rules != nullptr) return "It has rules.";
  if (table->rd_rel->relispartition) return "It is a partition.";
  if (constraints != nullptr && constraints->num_check > marks_of(table).size())
    return "It has CHECK constraints.";
  if (has_any([](const Form& it) { return pg::call(DomainHasConstraints, it.atttypid); }))
    return "It has a column of a domain with constraints.";
  if (has_any([](const Form& it) {
        return it.attgenerated != '\0' || it.attidentity == ATTRIBUTE_IDENTITY_ALWAYS;
      })) {
    return "It has generated columns.";
  }
  return nullptr;
}

}  // namespace

std::string text_of(Datum value, Oid type) {
  const pg::NeutralSettings neutral;
  return pg::call([&] {
    Oid output = InvalidOid;
    bool is_varlena = false;
    getTypeOutputInfo(type, &output, &is_varlena);
    return OidOutputFunctionCall(output, value);
  });
}

ColumnDescriptions describe_columns(Relation relation) {
  ColumnDescriptions columns(relation->rd_att->natts);
  for (const Form& form : live_columns(relation)) {
    ColumnDescription& column = columns[form.attnum - 1];
    column.name = NameStr(form.attname);
    column.typmod = form.atttypmod;
    column.type = pg::call(getBaseTypeAndTypmod, form.atttypid, &column.typmod);
    if (form.attcollation != pg::call(get_typcollation, column.type))
      column.collation = collation_name(form.attcollation);
    if (form.atthasmissing) column.missing = missing_text(relation->rd_att, form, column.type);
  }
  return columns;
}

void add_constraints(Relation relation, ColumnDescriptions& columns) {
  for (const Form& form : live_columns(relation))
    columns[form.attnum - 1].is_not_null = form.attnotnull;
  for (const auto& [number, mark] : marks_of(relation)) columns[number - 1].mark = mark;
}

std::string id_of(Oid table) {
  const std::string path = new_files::table_path(table);
  return path.substr(0, path.find('/'));
}

Description describe(Relation table) {
  return {id_of(table->rd_id), pg::call(get_namespace_name, RelationGetNamespace(table)),
          pg::relation_name(table), describe_columns(table)};
}

Description describe_for_loading(Relation table) {
  const catalog::Placement placement = catalog::placement_of(table->rd_id);
  Description description = describe(table);
  add_constraints(table, description.columns);
  for (const Form& form : live_columns(table))
    describe_default(table, form.attnum, description.columns[form.attnum - 1]);
  description.partition_keys = placement.partition_keys;
  description.sort_key = placement.sort_key;
  return description;
}

void require_portable_types(Relation relation) {
  for (const Form& form : live_columns(relation)) {
    if (is_portable(pg::call(getBaseType, form.atttypid))) continue;
    fail_unusable("use", relation,
                  fmt("Column \"{}\" has type {}, whose values only its own database can read.",
                      NameStr(form.attname), pg::call(format_type_be, form.atttypid)),
                  "Use a built-in type, such as text or jsonb.");
  }
}

void require_readable_by_nodes(Relation table) {
  require_usable("read", table);
  if (table->rd_att->constr != nullptr && table->rd_att->constr->has_generated_virtual)
    fail_unusable("read", table, "It has virtual generated columns.");
  if (table->rd_rel->relhassubclass &&
      pg::call(find_inheritance_children, table->rd_id, NoLock) != NIL) {
    fail_unusable("read", table, "Other tables inherit from it.");
  }
  if (!RelationIsScannable(table)) {
    throw Error(sqlstate::kWrongState,
                fmt("materialized view \"{}\" has not been populated", pg::relation_name(table)));
  }
}

void require_loadable_by_nodes(Relation table) {
  require_usable("load", table);
  if (const char* obstacle = obstacle_to_loading(table)) fail_unusable("load", table, obstacle);
}

}  // namespace tarn::node
